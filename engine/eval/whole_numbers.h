// The language's operators on whole numbers. Most arithmetic in conditions is on sizes and
// parameters, and this keeps it in registers. Whatever is not plain, such as an overflow, is left
// to the operator's function.
#pragma once

#include <cstdint>

#include "engine/program/expr.h"

namespace graft {

// A result that is small enough to be returned in registers.
struct Whole {
  enum Kind : uint8_t { kNotPlain, kNumber, kTruth };
  int64_t value = 0;
  Kind kind = kNotPlain;

  static Whole Of(const Datum& datum) {
    return {datum.as_int(),
            datum.Is(Datum::Kind::kInt) && !datum.unresolved() ? kNumber : kNotPlain};
  }
  // It must be plain.
  Datum ToDatum() const { return kind == kNumber ? Datum::Int(value) : Datum::Bool(value != 0); }
};

// An operator's name is its symbol.
inline bool IsBinaryOperator(const CallExpr& call) {
  return call.name[0] < 'A' && call.args.size() == 2;
}

// Returns the result of a binary operator on two numbers.
inline Whole Operate(const CallExpr& call, int64_t a, int64_t b) {
  const auto number = [](bool overflows, const int64_t& result) {
    return Whole{result, overflows ? Whole::kNotPlain : Whole::kNumber};
  };
  const auto truth = [](bool holds) { return Whole{holds, Whole::kTruth}; };
  int64_t result = 0;
  switch (call.name[0]) {
    case '+':
      return number(__builtin_add_overflow(a, b, &result), result);
    case '-':
      return number(__builtin_sub_overflow(a, b, &result), result);
    case '*':
      return number(__builtin_mul_overflow(a, b, &result), result);
    case '%':
      return a < 0 || b <= 0 ? Whole() : Whole{a % b, Whole::kNumber};
    case '=':
      return truth(a == b);
    case '!':
      return truth(a != b);
    case '<':
      return truth(call.name.size() > 1 ? a <= b : a < b);
    case '>':
      return truth(call.name.size() > 1 ? a >= b : a > b);
    default:
      return {};
  }
}

// Returns the result of a binary operator whose operands are names and literals of whole numbers,
// or such operators again. It adds the operators that it meets to `count`.
inline Whole OperateOnNames(const CallExpr& call, const std::optional<Datum>* frame,
                            int64_t& count) {
  const auto operand = [&](const Expr& expr) __attribute__((always_inline)) {
    if (const auto* variable = expr.As<VariableExpr>()) return Whole::Of(*frame[variable->slot]);
    if (const Datum* literal = expr.literal()) return Whole::Of(*literal);
    const auto* inner = expr.As<CallExpr>();
    return inner != nullptr && IsBinaryOperator(*inner) ? OperateOnNames(*inner, frame, count)
                                                        : Whole();
  };
  ++count;
  const Whole a = operand(*call.args[0]);
  if (a.kind != Whole::kNumber) return {};
  const Whole b = operand(*call.args[1]);
  return b.kind == Whole::kNumber ? Operate(call, a.value, b.value) : Whole();
}

}  // namespace graft
