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

// Decodes an AttributeProto. It gives a `value` only to numbers, strings and lists of them. The
// reader sees to the rest.
Attribute DecodeAttribute(std::string_view proto);

// Returns the type of the attribute that stores `value`, or kUndefined if none can.
AttributeType AttributeTypeOf(const Datum& value);

// Returns the attribute's value as the parameter `arg` holds it, or nothing if it is of another
// type.
std::optional<Datum> AsParam(const Attribute& attribute, const ArgDef& arg);

// Returns the attribute as the operand `arg` that the opset stores so, or nothing if it is of
// another type.
std::optional<Tensor> AsOperand(const Attribute& attribute, const ArgDef& arg);

// Returns what a Constant node with this attribute gives, if it is a tensor.
std::optional<Tensor> AsConstant(const Attribute& attribute);

// Encodes any parameter but a subgraph. `kind` gives an empty list its type. Borrows from `value`.
absl::StatusOr<Message> EncodeAttribute(std::string_view name, ArgKind kind, const Datum& value,
                                        const TensorEncoder& tensors);

// Returns an attribute that holds a message.
Message EncodeAttribute(std::string_view name, AttributeType type, Key key, const Message& value);

// Returns the attribute that stores `tensor` as the operand `arg`.
absl::StatusOr<Message> EncodeOperand(const ArgDef& arg, const Tensor& tensor);

}  // namespace graft::onnx
