#include "tools/prove/sizes/formulas.h"

#include "engine/program/expr.h"
#include "runtime/ops/shapes.h"
#include "tools/prove/symbolic/apply.h"

namespace graft::prove::sizes {
namespace {

bool AppendIntegers(Sketch& sketch, const Datum& datum, Sizes& out) {
  if (datum.Is(Datum::Kind::kList)) {
    return std::ranges::all_of(
        datum.list(), [&](const Datum& item) { return AppendIntegers(sketch, item, out); });
  }
  const std::optional<Symbol> number = sketch.Scalar(datum);
  return number && sketch.terms[out.emplace_back(number->value)].is_whole;
}

// Whether all the operands are broadcast, or else are single numbers after the first.
bool IsPlainlyElementwise(const OpDef& op) {
  const auto is_number = [](const ArgDef& arg) { return arg.kind == ArgKind::kNumber; };
  return IsPointwise(op) && op.results.size() == 1 &&
         ((op.broadcasts && op.dialect->name == "onnx") ||
          std::ranges::all_of(std::span(op.args).subspan(1, op.num_operands - 1), is_number));
}

}  // namespace

Sizes Use::Integers(std::string_view name) const {
  Sizes numbers;
  if (AppendIntegers(sketch, arg(name), numbers)) return numbers;
  sketch.GiveUp(Cat("the `", name, "` of ", step.op->name, " cannot be followed"));
  return {};
}

bool Use::Flag(std::string_view name) const {
  const Sizes number = Integers(name);
  return !number.empty() && !sketch.Decide(sketch.terms.Equal(number[0], sketch.Of(0)));
}

std::optional<Shape> Use::Axes(std::string_view name, int64_t rank) const {
  Shape axes;
  for (const Term axis : Integers(name)) {
    if (!sketch.IntegerIn(axis)) sketch.GiveUp("an axis depends on a size");
    axes.push_back(sketch.IntegerIn(axis).value_or(0));
  }
  absl::StatusOr<Shape> resolved = ops::ResolveAxes(std::move(axes), rank);
  return resolved.ok() && !sketch.has_ended() ? std::optional(*std::move(resolved)) : std::nullopt;
}

std::string Use::FunctionName() const { return Cat(step.op->id, '/', step.variant); }

bool PlacesElements(const OpDef& op, int operand) {
  return !op.broadcasts && IsStructural(op, operand);
}

bool HasPlainDefault(const OpDef& op, int arg, int version) {
  const Expr* usual = op.args[arg].DefaultIn(version);
  return arg >= op.num_operands && op.args[arg].axis_rank == nullptr && usual != nullptr &&
         usual->literal() != nullptr && !usual->literal()->is_none();
}

bool HasKernel(const OpDef& op) { return op.hooks != nullptr && op.hooks->kernel; }

Formula FormulaOf(const OpDef& op) {
  static const auto* const kFormulas = new absl::flat_hash_map<std::string_view, Formula>{
      {"Concat", Concat},       {"Expand", Expand},        {"Flatten", Flatten},
      {"Hardmax", AlongAxis},   {"LogSoftmax", AlongAxis}, {"Pad", Pad},
      {"Reshape", Reshape},     {"Slice", Slice},          {"Softmax", AlongAxis},
      {"Split", Split},         {"Squeeze", Squeeze},      {"Tile", Tile},
      {"Transpose", Transpose}, {"Unsqueeze", Unsqueeze}};
  if (!HasKernel(op)) return nullptr;
  if (op.dialect->name == "onnx") {
    if (const auto found = kFormulas->find(op.name); found != kFormulas->end())
      return found->second;
    if (op.name.starts_with("Reduce")) return Reduce;
  }
  if (op.name == "MirrorPad" && (op.dialect->name == "tf" || op.dialect->name == "tfl"))
    return MirrorPad;
  return IsPlainlyElementwise(op) ? Elementwise : nullptr;
}

}  // namespace graft::prove::sizes
