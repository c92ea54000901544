// ONNX's element types and TypeProto.
#pragma once

#include <optional>
#include <string_view>

#include "engine/base/status.h"
#include "engine/ir/type.h"
#include "formats/onnx/schema.h"

namespace graft::onnx {

// Convert between TensorProto.DataType and DType. Zero is kUnknown, and a type that is newer than
// graft gives nothing.
std::optional<DType> DTypeOfCode(int64_t code);
int64_t CodeOf(DType dtype);

// Decodes a TypeProto. What is not a tensor of a known element type is DType::kOther, and keeps its
// bytes.
Type DecodeType(std::string_view bytes);

// What becomes of a dimension that is read as unknown, but that inference takes at its word: a
// negative one, or one with a name such as "?".
enum class UnknownDims : uint8_t { kAsRead, kNotNegative, kBlank };

// Returns the ValueInfoProto `original`, which may be empty, changed where it has another name or
// type. Its denotations stay, but for those of dimensions if the rank changes.
absl::StatusOr<Message> EncodeValueInfo(std::string_view original, std::string_view name,
                                        const Type& type, UnknownDims unknowns);

}  // namespace graft::onnx
