// What computed weights lose when they are stored in a float type that is too narrow for them.
#pragma once

#include "engine/base/status.h"
#include "engine/ir/tensor.h"

namespace graft {

// Fails if `stored`, which is `exact` rounded to a narrower float type, has lost too much to zero
// or to subnormals. Trained weights always hold some tiny ones, so a few elements may be lost, as
// long as every row, column and channel that loses one also keeps a normal one.
absl::Status CheckUnderflow(const Tensor& exact, const Tensor& stored);

}  // namespace graft
