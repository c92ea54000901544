// Decoding and encoding TensorProto.
#pragma once

#include <memory>
#include <string_view>

#include "engine/ir/tensor.h"
#include "formats/onnx/external_data.h"
#include "formats/onnx/schema.h"

namespace graft::onnx {

// Decodes a TensorProto. The result is a view of `proto`, which `owner` keeps alive, or of an
// external file, wherever the data is stored as an array. The error is kUnimplemented if the tensor
// is valid but of a new kind.
absl::StatusOr<Tensor> DecodeTensor(std::string_view proto,
                                    const std::shared_ptr<const void>& owner,
                                    ExternalFiles& external);

bool IsExternal(std::string_view proto);

// Writes tensors, and decides which have their data in the model itself.
class TensorEncoder {
 public:
  enum class Placement : uint8_t {
    kInside,  // The model holds all tensors.
    kAsRead,  // It holds those that it held, and small new ones.
    kSpill,   // It holds only small ones, which shape inference may read.
  };

  // `data` takes the tensors that the model does not hold. It may be null with kInside.
  TensorEncoder(Placement placement, DataFile* data) : placement_(placement), data_(data) {}

  // Returns a TensorProto, which borrows both `tensor` and `original`. That is the TensorProto that
  // the tensor was read from, or empty.
  Message Encode(const Tensor& tensor, std::string_view name, std::string_view original) const;
  // Encodes the tensor under the name that it has in `original`.
  Message Encode(const Tensor& tensor, std::string_view original) const;

  bool keeps_all_inside() const { return placement_ == Placement::kInside; }

 private:
  bool GoesOutside(const Tensor& tensor, std::string_view original) const;

  Placement placement_;
  DataFile* data_;
};

}  // namespace graft::onnx
