// Arithmetic and comparisons on numbers, dimensions, lists and tensors, element by element.
//
// Integers are exact, and overflow is unknown. Floats are computed in 64 bits, and take their
// element type only on becoming a constant, where an overflow or an underflow can still be seen.
#pragma once

#include "engine/base/budget.h"
#include "engine/ir/datum.h"

namespace graft {

enum class BinaryOp : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulo,
  kMin,
  kMax,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kEqual,
  kNotEqual,
};
enum class UnaryOp : uint8_t { kNegate, kAbs, kFloor, kCeil, kSqrt };

Datum Apply(BinaryOp op, const Datum& a, const Datum& b, Budget& budget);
Datum Apply(UnaryOp op, const Datum& a, Budget& budget);

// Returns `tensor` as F64 or, unless `as_float`, as I64 if it holds integers or booleans.
absl::StatusOr<Tensor> Widen(const Tensor& tensor, bool as_float, Budget& budget);

// Returns the natural type of a result that is computed from tensors of these two.
DType CommonType(DType a, DType b);

inline Datum UnknownFrom(const absl::Status& status) {
  return Datum::UnknownBecause(std::string(status.message()));
}

// Returns how deep lists are nested in the datum, going by their first items.
int DepthOf(const Datum& datum);

}  // namespace graft
