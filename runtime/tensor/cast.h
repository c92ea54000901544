// Converting between element types.
#pragma once

#include "engine/base/status.h"
#include "engine/ir/tensor.h"

namespace graft {

// Says what becomes of a float that the integer type cannot hold.
enum class Unfit : uint8_t { kFails, kLowest };

// Converts as NumPy and ONNX do: floats are rounded to floats and truncated to integers, and
// integers wrap. Fails where that is undefined, as for NaN or a float too large for the integer
// type. Both types must be IsNumeric, except that packed integers can be read.
absl::StatusOr<Tensor> Cast(const Tensor& tensor, DType dtype, Unfit unfit = Unfit::kFails);

}  // namespace graft
