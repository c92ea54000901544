// What the fuzzer runs: each parser, and after it all that `graft apply` would do.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/status.h"

namespace graft::fuzz {

// `text` has graph JSON too, and `tflite` has Circle.
inline constexpr std::array<std::string_view, 5> kTargets = {"rules", "text", "onnx", "tflite",
                                                             "graphdef"};

// Refusing the bytes is no fault. This fails if graft writes a file that it cannot read.
absl::Status Run(std::string_view target, std::string_view bytes);

// Valid inputs to start from, made of the project's own rule files and their tests' graphs.
std::vector<std::string> Seeds(std::string_view target);

}  // namespace graft::fuzz
