// NumPy's .npy files: one array each.
#pragma once

#include <string>
#include <string_view>

#include "engine/base/status.h"
#include "engine/ir/tensor.h"

namespace graft {

// Reads booleans, integers, floats and complex numbers, in either byte order and either layout.
absl::StatusOr<Tensor> ParseNpy(std::string_view bytes);
// Reads and parses a file. Errors name it.
absl::StatusOr<Tensor> ReadNpy(const std::string& path);

// Returns the content of a file. BF16, which NumPy lacks, is written as F32. Fails for strings and
// the other small types.
absl::StatusOr<std::string> EncodeNpy(const Tensor& tensor);
absl::Status WriteNpy(const Tensor& tensor, const std::string& path);

}  // namespace graft
