// Small ONNX models, put together field by field so that they can be odd or wrong.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "formats/onnx/schema.h"

namespace graft::onnx {

using Names = std::vector<std::string_view>;

inline constexpr int kFloatCode = 1;

// One field. Messages are made by adding such strings together.
inline std::string Put(Key key, std::string_view bytes) {
  return Message().String(key, bytes).ToString();
}
inline std::string Put(Key key, int64_t number) {
  return Message().Integer(key, number).ToString();
}

// The content of each field with that key.
inline std::vector<std::string> All(std::string_view message, Key key) {
  std::vector<std::string> found;
  for (const Field& field : Fields(message)) {
    if (field.key == key) found.emplace_back(field.bytes);
  }
  return found;
}

// The field `inner` of each field `outer`.
inline std::vector<std::string> All(std::string_view message, Key outer, Key inner) {
  std::vector<std::string> found;
  for (const std::string& each : All(message, outer)) found.emplace_back(BytesOf(each, inner));
  return found;
}

inline std::string Entry(Key key, std::string_view name, std::string_view value) {
  return Put(key, Put(EntryProto::kKey, name) + Put(EntryProto::kValue, value));
}

inline std::string Opset(Key key, std::string_view domain, int version) {
  return Put(key, Put(OpsetProto::kDomain, domain) + Put(OpsetProto::kVersion, version));
}

inline std::string RawFloats(const std::vector<float>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}

// A TensorProto of one dimension, without its data.
inline std::string Vector(std::string_view name, int64_t size, int code = kFloatCode) {
  return Put(TensorProto::kDims, size) + Put(TensorProto::kDataType, code) +
         Put(TensorProto::kName, name);
}

inline std::string FloatVector(std::string_view name, const std::vector<float>& values) {
  return Vector(name, static_cast<int64_t>(values.size())) +
         Put(TensorProto::kRawData, RawFloats(values));
}

inline std::string ExternalVector(std::string_view name, int64_t size, std::string_view location,
                                  std::string_view offset = "0") {
  return Vector(name, size) + Entry(TensorProto::kExternalData, "location", location) +
         Entry(TensorProto::kExternalData, "offset", offset) +
         Put(TensorProto::kDataLocation, TensorProto::kExternal);
}

// A field of a NodeProto. `value` is the AttributeProto's field that holds the value.
inline std::string Attr(std::string_view name, AttributeType type, const std::string& value) {
  return Put(NodeProto::kAttribute, Put(AttributeProto::kName, name) + value +
                                        Put(AttributeProto::kType, static_cast<int64_t>(type)));
}

inline std::string IntAttr(std::string_view name, int64_t value) {
  return Attr(name, AttributeType::kInt, Put(AttributeProto::kInt, value));
}

inline std::string IntsAttr(std::string_view name, std::initializer_list<int64_t> values) {
  std::string fields;
  for (const int64_t value : values) fields += Put(AttributeProto::kInts, value);
  return Attr(name, AttributeType::kInts, fields);
}

inline std::string GraphAttr(std::string_view name, const std::string& graph) {
  return Attr(name, AttributeType::kGraph, Put(AttributeProto::kGraph, graph));
}

inline std::string NodeBytes(std::string_view op, const Names& inputs, const Names& outputs,
                             const std::string& more = "") {
  std::string node;
  for (const std::string_view input : inputs) node += Put(NodeProto::kInput, input);
  for (const std::string_view output : outputs) node += Put(NodeProto::kOutput, output);
  return node + Put(NodeProto::kOpType, op) + more;
}

// ---- Fields of a GraphProto.

inline std::string Op(std::string_view op, const Names& inputs, const Names& outputs,
                      const std::string& more = "") {
  return Put(GraphProto::kNode, NodeBytes(op, inputs, outputs, more));
}

inline std::string ConstantOp(std::string_view output, const std::string& tensor) {
  return Op("Constant", {}, {output},
            Attr("value", AttributeType::kTensor, Put(AttributeProto::kTensor, tensor)));
}

inline std::string Initializer(const std::string& tensor) {
  return Put(GraphProto::kInitializer, tensor);
}

// Describes a vector of two floats.
inline std::string Info(Key key, std::string_view name) {
  const std::string shape = Put(TypeProto::kDim, Put(TypeProto::kDimValue, 2));
  const std::string type = Put(TypeProto::kElementType, kFloatCode) + Put(TypeProto::kShape, shape);
  return Put(key, Put(ValueInfoProto::kName, name) +
                      Put(ValueInfoProto::kType, Put(TypeProto::kTensorType, type)));
}
inline std::string Input(std::string_view name) { return Info(GraphProto::kInput, name); }
inline std::string Output(std::string_view name) { return Info(GraphProto::kOutput, name); }

// ---- Models.

inline std::string Model(const std::string& graph, int opset = 17, int ir_version = 8) {
  return Put(ModelProto::kIrVersion, ir_version) + Put(ModelProto::kGraph, graph) +
         Opset(ModelProto::kOpsetImport, "", opset);
}

// One whose input is x and whose output is y.
inline std::string ModelXy(const std::string& body, int opset = 17) {
  return Model(body + Input("x") + Output("y"), opset);
}

// To follow a model: the function local.F, from p to q, and the import of its domain.
inline std::string LocalFunction(const std::vector<std::string>& nodes) {
  using Proto = FunctionProto;
  std::string function =
      Put(Proto::kName, "F") + Put(Proto::kInput, "p") + Put(Proto::kOutput, "q");
  for (const std::string& node : nodes) function += Put(Proto::kNode, node);
  function += Opset(Proto::kOpsetImport, "", 17) + Put(Proto::kDomain, "local");
  return Opset(ModelProto::kOpsetImport, "local", 1) + Put(ModelProto::kFunction, function);
}

inline std::string GraphOf(std::string_view model) {
  return Cat(BytesOf(model, ModelProto::kGraph));
}

inline std::vector<std::string> OpTypes(std::string_view graph) {
  return All(graph, GraphProto::kNode, NodeProto::kOpType);
}

}  // namespace graft::onnx
