// ONNX's element types and TypeProto.
#pragma once

#include <optional>
#include <string_view>

#include "engine/status.h"
#include "engine/type.h"
#include "formats/onnx/schema.h"

namespace graft::onnx {

// Between TensorProto.DataType and DType. Zero is kUnknown; nothing stands for a later type.
std::optional<DType> DTypeOfCode(int64_t code);
int64_t CodeOf(DType dtype);

// What is not a tensor of a known element type is DType::kOther, and keeps its bytes.
Type DecodeType(std::string_view bytes);

// The ValueInfoProto `original`, which may be empty, changed where it has another name or type.
absl::StatusOr<Message> EncodeValueInfo(std::string_view original, std::string_view name,
                                        const Type& type);

}  // namespace graft::onnx
