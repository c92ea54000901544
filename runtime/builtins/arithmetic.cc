// Operators on numbers, and the functions that reduce a list or a tensor to one.
#include "engine/analysis/facts.h"
#include "runtime/builtins/builtins.h"
#include "runtime/builtins/elementwise.h"

namespace graft {
namespace {

using Kind = Datum::Kind;
using enum BinaryOp;

// Calls `visit` on every element, however deep in lists and tensors, until it returns false.
bool ForEachElement(const Datum& datum, Budget& budget,
                    absl::FunctionRef<bool(const Datum&)> visit) {
  if (datum.Is(Kind::kList)) {
    if (!budget.Spend(0, static_cast<int64_t>(datum.list().size()) * 8))
      return visit(Datum::Unknown(kOverBudget));
    return std::ranges::all_of(
        datum.list(), [&](const Datum& item) { return ForEachElement(item, budget, visit); });
  }
  if (!datum.Is(Kind::kTensor)) return visit(datum);
  const Tensor& tensor = datum.tensor();
  if (!IsNumeric(tensor.dtype()))
    return visit(Datum::Unknown("the element type has no arithmetic"));
  if (!budget.Spend(0, tensor.size())) return visit(Datum::Unknown(kOverBudget));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (!visit(ElementOf(tensor, i))) return false;
  }
  return true;
}

// Without a `start`, the first element is.
Datum Reduce(BinaryOp op, std::optional<Datum> start, const Call& call) {
  ForEachElement(call[0], call.facts.budget(), [&](const Datum& element) {
    start = Apply(op, start.value_or(element), element, call.facts.budget());
    return !start->is_unknown();
  });
  return start.value_or(Datum::Unknown("there are no elements"));
}

// One `decisive` element settles the result, even beside unknown ones.
Datum Quantify(bool decisive, const Call& call) {
  Datum result = Datum::Bool(!decisive);
  ForEachElement(call[0], call.facts.budget(), [&](const Datum& element) {
    const bool plain = element.Is(Kind::kBool) || element.is_unknown();
    const Datum truth = plain ? element
                        : element.is_none()
                            ? Datum::Unknown("an item is `none`")
                            : Apply(kNotEqual, element, Datum::Int(0), call.facts.budget());
    const bool settles = !truth.is_unknown() && truth.is_true() == decisive;
    if (settles || truth.is_unknown()) result = truth;
    return !settles;
  });
  return result;
}

}  // namespace

void RegisterArithmetic(Registry& registry) {
  using types::kArray;
  const std::pair<const char*, BinaryOp> operators[] = {
      {"+", kAdd},          {"-", kSubtract}, {"*", kMultiply},
      {"/", kDivide},       {"%", kModulo},   {"<", kLess},
      {"<=", kLessOrEqual}, {">", kGreater},  {">=", kGreaterOrEqual},
      {"==", kEqual},       {"!=", kNotEqual}};
  for (const auto& [symbol, op] : operators) {
    const StaticType operand =
        op >= kEqual ? types::kAny.Without(types::kValue | types::kNode) : kArray;
    registry.AddFunction(symbol, {.params = {operand, operand},
                                  .result = op >= kLess ? types::kBool : types::kNumber,
                                  .body =
                                      [op = op](const Call& call) {
                                        return Apply(op, call[0], call[1], call.facts.budget());
                                      },
                                  .elementwise = true});
  }
  const std::pair<const char*, UnaryOp> functions[] = {{"unary -", UnaryOp::kNegate},
                                                       {"abs", UnaryOp::kAbs},
                                                       {"floor", UnaryOp::kFloor},
                                                       {"ceil", UnaryOp::kCeil},
                                                       {"sqrt", UnaryOp::kSqrt}};
  for (const auto& [name, op] : functions) {
    registry.AddFunction(
        name,
        {.params = {kArray},
         .result = types::kNumber,
         .body = [op = op](const Call& call) { return Apply(op, call[0], call.facts.budget()); },
         .elementwise = true});
  }
  for (const BinaryOp op : {kMin, kMax}) {
    const auto body = [op](const Call& call) {
      return call.args.size() == 1 ? Reduce(op, std::nullopt, call)
                                   : Apply(op, call[0], call[1], call.facts.budget());
    };
    registry.AddFunction(op == kMin ? "min" : "max", {.params = {kArray, kArray},
                                                      .result = types::kNumber,
                                                      .body = body,
                                                      .optional_params = 1,
                                                      .elementwise = true});
  }
  registry.AddFunction("sum", {{kArray}, types::kNumber, [](const Call& call) {
                                 return Reduce(kAdd, Datum::Int(0), call);
                               }});
  registry.AddFunction("product", {{kArray}, types::kNumber, [](const Call& call) {
                                     return Reduce(kMultiply, Datum::Int(1), call);
                                   }});
  registry.AddFunction("provably",
                       {{types::kBool | StaticType::Of(Kind::kUnknown)},
                        types::kBool,
                        [](const Call& call) { return Datum::Bool(call[0].is_true()); }});
  for (const bool is_any : {false, true}) {
    registry.AddFunction(is_any ? "any" : "all",
                         {.params = {kArray},
                          .result = types::kBool,
                          .body = [is_any](const Call& call) { return Quantify(is_any, call); },
                          .role = is_any ? Function::Role::kAny : Function::Role::kAll});
  }
}

}  // namespace graft
