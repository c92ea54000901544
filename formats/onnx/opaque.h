// Messages that are kept as bytes, yet may refer to things outside themselves.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/onnx/external_data.h"

namespace graft::onnx {

enum class MessageKind : uint8_t { kTrainingInfo, kGraph, kNode, kAttribute, kSparse, kTensor };

// Returns a copy of `message` with its external data brought inside, so that it can be written
// anywhere. Appends to `used_names` the names of the values that graphs within it use.
absl::StatusOr<std::string> Detach(std::string_view message, MessageKind kind,
                                   ExternalFiles& external,
                                   std::vector<std::string_view>& used_names);

}  // namespace graft::onnx
