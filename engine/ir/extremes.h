// How large and how small the elements of a tensor are.
#pragma once

#include <cmath>

#include "engine/ir/tensor.h"

namespace graft {

// Describes absolute values. The default is that of no elements at all.
struct Extremes {
  double least = INFINITY;  // Of those that are not zero.
  double largest = 0;       // NaN if any is.
  bool has_zero = false;
};

// Reads all of a numeric tensor. Tensor::extremes() remembers the answer.
Extremes Measure(const Tensor& tensor);

// Returns extremes that the tensor's own do not exceed. It computes no deferred element.
Extremes BoundsOf(const Tensor& tensor);

// Returns whether every element of a numeric tensor is zero, or of a size from `least` to
// `largest`. NaN is neither. Deferred elements are computed only if their bounds do not tell.
bool LiesWithin(const Tensor& tensor, double least, double largest);

}  // namespace graft
