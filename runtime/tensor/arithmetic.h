// The four basic operations on whole weights.
#pragma once

#include "engine/ir/tensor.h"

namespace graft {

enum class BasicOp : uint8_t { kAdd, kSubtract, kMultiply, kDivide };

// Returns whether no basic operation between two such tensors can overflow or underflow an F64. It
// is F32 or F64.
bool IsModerate(const Tensor& tensor);

// Returns `a op b` as a deferred tensor of F64, for moderate tensors that broadcast to `shape`.
Tensor Combine(BasicOp op, const Tensor& a, const Tensor& b, Shape shape);

}  // namespace graft
