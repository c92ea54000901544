// Interval arithmetic for range hooks.
#pragma once

#include <initializer_list>
#include <limits>

#include "runtime/ops/define.h"

namespace graft::ops {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr Range kNonNegative = {0, kInfinity};

// Returns a range hook that always gives `range`.
Bound Always(Range range);

// Returns the smallest range that holds all of `values`; unbounded if one is NaN.
Range Spanning(std::initializer_list<double> values);
Range Hull(Range a, Range b);
// Returns the hull of the ranges of the operands from `first` on.
Range HullOfOperands(const OpView& op, int first);
// Returns `range`, cut down to what is known to lie within `limits`.
Range Within(Range range, Range limits);

// These bound exact results, which Stored then rounds.
Range Sum(Range a, Range b);
Range Negated(Range a);
Range Times(Range a, Range b);
Range Quotient(Range a, Range b);

// Returns bounds on exact results once they are stored as `dtype`, or in a wider float type, as
// runtimes do with halves. They are infinite if integers may have wrapped round.
Range Stored(Range exact, DType dtype);

// Returns the range of an operand that old opsets store as an F32 attribute, once it is made a
// `dtype`.
Range OperandRangeAs(const OpView& op, int operand, DType dtype);

// Returns what is left of `range` after sums of any length and scaling by positive numbers: its
// sign. Nothing is left for integers, which may wrap round.
Range SignOf(Range range, DType dtype);

// Returns bounds on a mean of `count` elements in `range`, where the count may be unknown.
Range MeanOf(Range range, const Dim& count, DType dtype);

}  // namespace graft::ops
