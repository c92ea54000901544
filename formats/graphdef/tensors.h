// Element types, shapes and tensors.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "engine/ir/tensor.h"
#include "formats/graphdef/schema.h"

namespace graft::graphdef {

// Decodes a DataType. One that graft has no name for is DType::kOther, with its number as the
// opaque part.
Type DecodeDataType(int64_t number);
absl::StatusOr<int64_t> EncodeDataType(const Type& type);

// Decodes a TensorShapeProto, and returns nothing for an unknown rank. A dimension that is not a
// number is stored as unknown.
std::optional<Dims> DecodeShape(std::string_view message);
Message EncodeShape(const std::optional<Dims>& shape);

Type TypeOfTensor(std::string_view message);

// Decodes a TensorProto. The result is a view of `message` where that has `tensor_content`. A typed
// list, whose last value repeats, is spelt out, and what that adds is taken from `spare_bytes`.
// Returns nothing if they do not suffice, or if graft cannot hold such a tensor.
absl::StatusOr<std::optional<Tensor>> DecodeTensor(std::string_view message,
                                                   const std::shared_ptr<const void>& owner,
                                                   int64_t& spare_bytes);
// Returns a TensorProto, which borrows the tensor's data.
absl::StatusOr<Message> EncodeTensor(const Tensor& tensor);

}  // namespace graft::graphdef
