// What the convolutions and matrix products of quantized integers share.
#pragma once

#include <optional>

#include "runtime/ops/numbers.h"

namespace graft::ops {

// Returns the operand less its zero point, which may vary along `axis` if there is one.
absl::StatusOr<Reals> Centered(const OpView& op, int operand, int zero_point,
                               std::optional<int64_t> axis = std::nullopt);

// Says what becomes of a result beyond its type's range. ONNX's reference runtime wraps that of
// QLinearMatMul around.
enum class Overflow : uint8_t { kSaturates, kDisputed };

// Returns the result of a QLinear operator from its integer `sums`. The scale of the second factor
// may vary along the result's `axis`, if there is one.
absl::StatusOr<Tensor> Requantized(const OpView& op, Reals sums, const Result& result,
                                   std::optional<int64_t> axis, Overflow overflow);

}  // namespace graft::ops
