// The annotations that place a node on several devices.
#pragma once

#include <string_view>

#include "formats/onnx/schema.h"

namespace graft::onnx {

// Returns the device configurations of the NodeProto `original`, for a node that has the inputs and
// outputs of `written`. Each sharding goes to the tensor that is now in the place of its own.
Message DeviceConfigurations(std::string_view original, const Message& written);

}  // namespace graft::onnx
