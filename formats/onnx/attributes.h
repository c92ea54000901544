// AttributeProto, and how attributes stand for the arguments that a dialect declares.
#pragma once

#include <optional>
#include <string_view>

#include "engine/ir/dialect.h"
#include "formats/onnx/schema.h"
#include "formats/onnx/tensors.h"

namespace graft::onnx {

// A call of an overloaded function has the overload as a parameter of this name.
inline constexpr std::string_view kOverloadParam = "__overload__";

struct Attribute {
  std::string_view proto;
  std::string_view name;
  AttributeType type = AttributeType::kUndefined;
  bool reference = false;  // To an attribute of the enclosing function.
  Datum value;
};

// Gives a `value` only to numbers, strings and lists of them. The reader sees to the rest.
Attribute DecodeAttribute(std::string_view proto);

// The attribute's value as the parameter `arg` holds it, or nothing if it is of another type.
std::optional<Datum> AsParam(const Attribute& attribute, const ArgDef& arg);

// Likewise for an operand that the opset stores as an attribute.
std::optional<Tensor> AsOperand(const Attribute& attribute, const ArgDef& arg);

// What a Constant node with this attribute gives, if it is a tensor.
std::optional<Tensor> AsConstant(const Attribute& attribute);

// Any parameter but a subgraph. `kind` gives an empty list its type. Borrows from `value`.
absl::StatusOr<Message> EncodeAttribute(std::string_view name, ArgKind kind, const Datum& value,
                                        const TensorEncoder& tensors);

// An attribute that holds a message.
Message EncodeAttribute(std::string_view name, AttributeType type, Key key, const Message& value);

// The reverse of AsOperand.
absl::StatusOr<Message> EncodeOperand(const ArgDef& arg, const Tensor& tensor);

}  // namespace graft::onnx
