// The elements of a sparse tensor.
#pragma once

#include <string_view>

#include "engine/base/budget.h"
#include "engine/ir/tensor.h"
#include "formats/tflite/record.h"

namespace graft::tflite {

// Returns the dense form of a sparse tensor. `entry` is a Tensor table with sparsity parameters,
// and `data` holds the elements that are stored. The others are zero. Fails if the parameters do
// not fit the shape or the data.
absl::StatusOr<Tensor> ReadSparse(const Record& entry, DType dtype, std::string_view data,
                                  Budget& budget);

}  // namespace graft::tflite
