// The four basic operations on whole weights, in one pass over memory.
#pragma once

#include <optional>

#include "engine/ir/tensor.h"

namespace graft {

enum class BasicOp : uint8_t { kAdd, kSubtract, kMultiply, kDivide };

// Returns whether no basic operation between two such tensors can overflow an F64. It is F32 or
// F64.
bool IsModerate(const Tensor& tensor);

// Returns the largest absolute value in a numeric tensor: 0 if it is empty, and NaN if it holds
// one.
double Magnitude(const Tensor& tensor);

// Returns `a op b` for tensors of F32 or F64 that broadcast to `shape`. Each element is computed in
// 64 bits and then stored as `dtype`, which is F32 or F64. Returns nothing if an F32 is infinite or
// underflows.
std::optional<Tensor> Combine(BasicOp op, const Tensor& a, const Tensor& b, const Shape& shape,
                              DType dtype);

}  // namespace graft
