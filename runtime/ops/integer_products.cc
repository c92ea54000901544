#include "runtime/ops/integer_products.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

Lanes LanesAlong(const Shape& shape, std::optional<int64_t> axis) {
  return axis ? Lanes(shape, *axis) : Lanes({1}, 0);
}

// A zero point or a scale, which is one number or a vector of `count`, as `count` numbers.
absl::StatusOr<Reals> Spread(const OpView& op, int operand, int64_t count) {
  if (!op.has(operand)) return Scratch(op, {count});
  GRAFT_ASSIGN(Reals values, Widen(op, In(op, operand)));
  if (values.size() == 1) return Reals(count, values[0]);
  if (In(op, operand).shape() != Shape{count})
    return Unsupported("a scale or zero point may vary only by output channel");
  return values;
}

}  // namespace

absl::StatusOr<Reals> Centered(const OpView& op, int operand, int zero_point,
                               std::optional<int64_t> axis) {
  const Lanes lanes = LanesAlong(In(op, operand).shape(), axis);
  GRAFT_ASSIGN(Reals values, Widen(op, In(op, operand)));
  GRAFT_ASSIGN(const Reals zeros, Spread(op, zero_point, lanes.size));
  for (size_t i = 0; i < values.size(); ++i) values[i] -= zeros[i / lanes.inner % lanes.size];
  return values;
}

absl::StatusOr<Tensor> Requantized(const OpView& op, Reals sums, const Result& result,
                                   std::optional<int64_t> axis, Overflow overflow) {
  if (In(op, 1).dtype() != DType::kF32) return Disputed("the precision of scales that are halves");
  const Lanes lanes = LanesAlong(result.shape, axis);
  GRAFT_ASSIGN(const Reals first, Spread(op, 1, 1));
  GRAFT_ASSIGN(const Reals second, Spread(op, 4, lanes.size));
  GRAFT_ASSIGN(const Reals scale, Spread(op, 6, 1));
  GRAFT_ASSIGN(const Reals zero, Spread(op, 7, 1));
  const double lowest = IsSigned(result.dtype) ? -128 : 0;
  for (size_t i = 0; i < sums.size(); ++i) {
    const double real = sums[i] * first[0] * second[i / lanes.inner % lanes.size] / scale[0];
    const auto rounded = [&](double error) { return std::nearbyint(real * (1 + error)) + zero[0]; };
    const auto level = [&](double error) {
      return std::clamp(rounded(error), lowest, lowest + 255);
    };
    if (overflow == Overflow::kDisputed && level(0) != rounded(0))
      return Disputed("a product beyond the range of its type");
    // Runtimes rescale in floats, in different orders.
    if (level(-1e-6) != level(1e-6) || std::abs(sums[i]) >= 0x1p31)
      return Disputed("a sum that overflows, or lies halfway between two levels");
    sums[i] = level(0);
  }
  return Narrow(sums, result);
}

}  // namespace graft::ops
