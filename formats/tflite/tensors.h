// Between the Tensor table and the engine's types and constants.
#pragma once

#include <memory>
#include <string_view>

#include "engine/ir/tensor.h"
#include "engine/ir/type.h"
#include "formats/tflite/schema.h"

namespace graft::tflite {

// Dimensions that `shape_signature` leaves open are unknown.
absl::StatusOr<Type> ReadType(const Record& entry, TfliteFlavor flavor);

// The `shape` field, which has an example of each dimension that is not fixed.
Shape ExampleShape(const Record& entry);

// Why the tensor is more than a dense array of its type, in one word; otherwise empty.
std::string_view Peculiarity(const Record& entry, TfliteFlavor flavor);

absl::StatusOr<Tensor> ReadConstant(DType dtype, Shape shape, std::string_view data,
                                    std::shared_ptr<const void> owner);

// `example` has the rank of `type`, and fills the dimensions that are not numbers.
absl::Status WriteType(const Type& type, const Shape& example, TfliteFlavor flavor, Record& entry);

// A Buffer table, which `constant` must outlive.
absl::StatusOr<Record> WriteConstant(const Tensor& constant);

}  // namespace graft::tflite
