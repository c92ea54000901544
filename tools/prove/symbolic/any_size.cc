// How a small case stands for every size.
//
// Let a rule of elementwise operators be wrong on some graph. Then one element of the result is
// wrong, or its size along one axis. Keep only that element of each leaf, or only that axis, cut to
// two: the small graph is wrong too. With Transposes all the axes are kept, each cut to two.
//
// So the small graphs suffice, provided that the rule does to them whatever it does to the large
// one. Hence a question about sizes, or about all of a constant's elements, may be answered in any
// way that some larger graph would answer it, and a replacement may not depend on sizes at all.
#include "engine/ir/equality.h"
#include "engine/program/registry.h"
#include "tools/prove/symbolic/expressions.h"

namespace graft::prove {
namespace {

using Kind = Datum::Kind;

// Returns the argument if `expr` calls that built-in function.
const Expr* ArgumentOf(const Expr& expr, std::string_view function) {
  const auto* call = expr.As<CallExpr>();
  return call != nullptr && call->name == function ? call->args[0] : nullptr;
}

bool IsNumber(const Expr& expr, int64_t number) {
  return expr.literal() != nullptr && *expr.literal() == Datum::Int(number);
}

}  // namespace

bool Expressions::IsTensor(const Datum& datum) const {
  if (const Symbolic* found = Find(datum)) return found->array && !found->array->is_number;
  return datum.Is(Kind::kValue) || datum.Is(Kind::kNode) || datum.Is(Kind::kTensor);
}

// Where one of these comparisons holds of a graph, it holds of every part that is cut from it.
std::optional<Datum> Expressions::CompareAnySizes(const HookExpr& call, Frame& frame) {
  if (!stance_.any_size || (call.name != "==" && call.name != "<=")) return std::nullopt;
  const bool is_equality = call.name == "==";
  const auto of_both = [&](std::string_view function) {
    return ArgumentOf(*call.args[0], function) && ArgumentOf(*call.args[1], function);
  };
  const bool of_shapes = is_equality && of_both("shape");
  const bool of_ranks = !stance_.keeps_rank && of_both("rank");
  const bool is_single =
      is_equality && ArgumentOf(*call.args[0], "size") && IsNumber(*call.args[1], 1);
  const bool is_scalar = is_equality && !stance_.keeps_rank && ArgumentOf(*call.args[0], "rank") &&
                         IsNumber(*call.args[1], 0);
  if (!of_shapes && !of_ranks && !is_single && !is_scalar) return std::nullopt;
  curiosity_.about_sizes = true;

  std::vector<ArrayRef> sides;
  ValueId first;
  for (size_t i = 0; i < (of_shapes || of_ranks ? 2 : 1); ++i) {
    const Datum subject = Evaluate(*call.args[i]->Get<CallExpr>().args[0], frame);
    if (subject.is_unknown() || subject.is_none()) return Datum::Unknown("it has no shape");
    const absl::StatusOr<ArrayRef> array = ArrayIn(subject);
    if (!array.ok() || !IsTensor(subject)) return CannotForesee("it asks for a size");
    sides.push_back(*array);
    if (i == 0) first = ValueIn(scene_.graph(), subject);
  }
  const Shape& a = sides[0]->shape;
  const Shape& b = sides.back()->shape;
  const bool holds = of_shapes   ? a == b
                     : is_single ? sides[0]->size() == 1
                     : is_scalar ? a.empty()
                                 : (is_equality ? a.size() == b.size() : a.size() <= b.size());
  if (!holds || !path_.Decide(path_.Fresh(DType::kBool))) return Datum::Bool(false);
  if (first && (is_single || is_scalar)) singles_.insert(first);
  return Datum::Bool(true);
}

std::optional<Datum> Expressions::CallAtAnySize(const HookExpr& call, std::span<const Datum> args) {
  if (!stance_.any_size) return std::nullopt;
  const std::string& name = call.name;
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  const auto is_tensor = [this](const Datum& d) { return IsTensor(d); };
  const auto is_list = [](const Datum& d) { return d.Is(Kind::kList); };
  const std::function<bool(const Datum&)> has_tensor = [&](const Datum& d) {
    return is_list(d) ? std::ranges::any_of(d.list(), has_tensor) : IsTensor(d);
  };
  Datum depends = CannotForesee(Cat('`', name, "` depends on sizes"));
  if (is({"dtype", "is_quantized", "operands", "producer", "stays_unfolded", "is_const", "fold",
          "decoded", "opset"}) ||
      (name == "rank" && stance_.keeps_rank) || (name == "[]" && args[0].Is(Kind::kNode)) ||
      (is({"++", "flatten", "len", "permute", "[]", "[:]", "in"}) && is_list(args[name == "in"]) &&
       (name != "++" || is_list(args[1]))))
    return std::nullopt;
  const bool is_single = IsTensor(args[0]) && singles_.contains(ValueIn(scene_.graph(), args[0]));
  if (name == "reshape" && is_single && is_list(args[1]) && args[1].list().empty())
    return std::nullopt;
  if (is({"shape", "rank", "size", "zeros", "broadcast_to", "reshape", "concat"})) return depends;
  if (std::ranges::none_of(args, has_tensor)) return std::nullopt;

  const bool reduces = args.size() == 1 && is({"min", "max", "sum", "product", "elements"});
  if (reduces) return is_single ? std::nullopt : std::optional(depends);
  if (name == "cast" || (call.function->elementwise && std::ranges::none_of(args, is_list)) ||
      (name == "transpose" && stance_.keeps_rank))
    return std::nullopt;
  if (!is({"all", "any", "magnitude"}) || !is_tensor(args[0])) return depends;
  if (is_single) return std::nullopt;

  // The elements that were cut away stand here as one more.
  const ValueId value = ValueIn(scene_.graph(), args[0]);
  if (value && scene_.graph().constant(value) == nullptr && !args[0].Is(Kind::kNode))
    return std::nullopt;
  const absl::StatusOr<ArrayRef> given = ArrayIn(args[0]);
  if (!given.ok()) return depends;
  Array array = {(*given)->dtype, {(*given)->size() + 1}, (*given)->elements};
  array.elements.push_back({&terms_, path_.Fresh(array.dtype), path_.Fresh(DType::kBool)});
  return CallOnUnknowns(call, {{Of(Share(std::move(array)))}});
}

}  // namespace graft::prove
