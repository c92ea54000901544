#include "runtime/ops/bounds.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/numbers.h"

namespace graft::ops {
namespace {

// A number of the float type that is no less than `value`.
double RoundUp(DType dtype, double value) {
  double rounded = RoundTo(dtype, value);
  if (rounded == -kInfinity && value != -kInfinity) return 0;
  // The step doubles until it bridges the gap to the next number, among subnormals too.
  double step = std::abs(value) * Epsilon(dtype) / 2 + std::numeric_limits<double>::denorm_min();
  while (rounded < value) {
    rounded = RoundTo(dtype, value + step);
    step *= 2;
  }
  return rounded;
}

bool HoldsExactly(DType dtype, double value) {
  return std::abs(value) < kExactInDouble && Fits(dtype, static_cast<int64_t>(value));
}

}  // namespace

Bound Always(Range range) {
  return [range](const OpView&) { return range; };
}

Range Spanning(std::initializer_list<double> values) {
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return {};
  return {std::min(values), std::max(values)};
}

Range Hull(Range a, Range b) { return {std::min(a.min, b.min), std::max(a.max, b.max)}; }

Range HullOfOperands(const OpView& op, int first) {
  Range hull = op.range(first);
  for (int i = first + 1; i < op.num_operands(); ++i) hull = Hull(hull, op.range(i));
  return hull;
}

Range Within(Range range, Range limits) {
  return {std::clamp(range.min, limits.min, limits.max),
          std::clamp(range.max, limits.min, limits.max)};
}

Range Sum(Range a, Range b) { return Spanning({a.min + b.min, a.max + b.max}); }

Range Negated(Range a) { return {-a.max, -a.min}; }

Range Times(Range a, Range b) {
  // Zero times infinity is NaN, which a range ignores, and zero times anything near it is zero.
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  return Spanning(
      {times(a.min, b.min), times(a.min, b.max), times(a.max, b.min), times(a.max, b.max)});
}

Range Quotient(Range a, Range b) {
  // A range that ends at zero holds both of its signs.
  if (b.min <= 0 && b.max >= 0) return {};
  const auto over = [](double x, double y) { return std::isinf(y) ? 0 : x / y; };
  return Spanning({over(a.min, b.min), over(a.min, b.max), over(a.max, b.min), over(a.max, b.max)});
}

Range Stored(Range exact, DType dtype) {
  if (IsFloat(dtype)) return {-RoundUp(dtype, -exact.min), RoundUp(dtype, exact.max)};
  if (!IsInteger(dtype)) return {};
  const Range whole = {std::floor(exact.min), std::ceil(exact.max)};
  return HoldsExactly(dtype, whole.min) && HoldsExactly(dtype, whole.max) ? whole : Range();
}

Range OperandRangeAs(const OpView& op, int operand, DType dtype) {
  return op.type(operand).dtype == dtype ? op.range(operand) : Stored(op.range(operand), dtype);
}

Range SignOf(Range range, DType dtype) {
  if (!IsFloat(dtype)) return {};
  return {range.min >= 0 ? 0 : -kInfinity, range.max <= 0 ? 0 : kInfinity};
}

Range MeanOf(Range range, const Dim& count, DType dtype) {
  const Range sign = SignOf(range, dtype);
  if (!IsFloat(dtype) || !count.is_number() || count.number() <= 0) return sign;
  const auto terms = static_cast<double>(count.number());
  const double largest = std::max(std::abs(range.min), std::abs(range.max));
  // Each addition rounds, the sum may overflow before it is divided, and each term may underflow.
  const double error = (terms + 2) * Epsilon(dtype);
  if (error > 0.5 || std::isinf(RoundTo(dtype, 2 * largest * terms))) return sign;
  const double slack = largest * error + terms * RoundUp(dtype, std::numeric_limits<double>::min());
  return Within(Stored({range.min - slack, range.max + slack}, dtype), sign);
}

}  // namespace graft::ops
