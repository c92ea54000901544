// Whether two results are the same, up to rounding.
#pragma once

#include <optional>
#include <string>

#include "engine/ir/tensor.h"

namespace graft {

// Returns what completes "the output `y` …", or nothing if the two agree. A float may be off by
// `tolerance` times the sum of its magnitude and the tensor's root mean square. The default is
// 1e-4, or 8 units in the last place if that is more. All else must be equal.
std::optional<std::string> TensorDifference(const Tensor& wanted, const Tensor& found,
                                            std::optional<double> tolerance = std::nullopt);

// Returns the least tolerance with which they agree. It is infinite if there is none, or they are
// not floats.
double RelativeError(const Tensor& wanted, const Tensor& found);

// Returns whether the tensor has elements, and each is NaN, so that agreeing with it shows nothing.
bool IsAllNan(const Tensor& tensor);

}  // namespace graft
