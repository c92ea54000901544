// Reading a GraphProto or a FunctionProto, and finding the values that its names stand for.
#include "formats/onnx/opaque.h"
#include "formats/onnx/properties.h"
#include "formats/onnx/reader.h"
#include "formats/onnx/types.h"

namespace graft::onnx {
namespace {

Type TypeOfInfo(std::string_view info) { return DecodeType(BytesOf(info, ValueInfoProto::kType)); }

std::string_view NameOfSparse(std::string_view proto) {
  return BytesOf(BytesOf(proto, SparseTensorProto::kValues), TensorProto::kName);
}

std::string SparseAsNode(std::string_view proto) {
  const Message value = EncodeAttribute("sparse_value", AttributeType::kSparseTensor,
                                        AttributeProto::kSparseTensor, Message().BorrowRaw(proto));
  return Message()
      .String(NodeProto::kOutput, NameOfSparse(proto))
      .String(NodeProto::kOpType, "Constant")
      .Nested(NodeProto::kAttribute, value)
      .ToString();
}

}  // namespace

// Regions are read in the order of their ids.
RegionReader::RegionReader(ModelReading& model, RegionId id, RegionReader* outer)
    : model_(model),
      graph_(model.graph),
      id_(id),
      outer_(outer),
      depth_(outer == nullptr ? 0 : outer->depth_ + 1),
      source_(model.source.regions.emplace_back()) {}

absl::Status RegionReader::ReadGraph(std::string_view proto) {
  source_.proto = proto;
  Protos nodes, inputs, outputs, initializers, sparse, infos;
  for (const Field& field : Fields(proto)) {
    if (field.key == GraphProto::kNode) nodes.push_back(field.bytes);
    if (field.key == GraphProto::kName) graph_.mutable_region(id_).name = field.bytes;
    if (field.key == GraphProto::kInput) inputs.push_back(field.bytes);
    if (field.key == GraphProto::kOutput) outputs.push_back(field.bytes);
    if (field.key == GraphProto::kInitializer) initializers.push_back(field.bytes);
    if (field.key == GraphProto::kSparseInitializer) sparse.push_back(field.bytes);
    if (field.key == GraphProto::kValueInfo) infos.push_back(field.bytes);
    if (field.key == GraphProto::kQuantizationAnnotation) PinAnnotated(field.bytes);
  }
  DecodeProperties(proto, PropertyOwner::kGraph, graph_.mutable_region(id_).properties);
  values_.reserve(nodes.size() + inputs.size() + initializers.size());
  GRAFT_TRY(ReadInputs(inputs, initializers));
  for (const std::string_view each : sparse) GRAFT_TRY(ReadSparse(each));
  for (const std::string_view node : nodes) GRAFT_TRY(ReadNode(node));

  std::vector<Output> described;
  for (const std::string_view info : outputs) {
    described.push_back({BytesOf(info, ValueInfoProto::kName), info});
  }
  ReadValueInfos(infos, described);
  return Finish(described);
}

absl::Status RegionReader::ReadFunction(std::string_view proto) {
  source_.proto = proto;
  Region& region = graph_.mutable_region(id_);
  DecodeProperties(proto, PropertyOwner::kFunction, region.properties);
  Protos nodes, infos;
  std::vector<Output> outputs;
  for (const Field& field : Fields(proto)) {
    if (field.key == FunctionProto::kInput) GRAFT_TRY(AddInput(field.bytes, {}, std::nullopt));
    if (field.key == FunctionProto::kOutput) outputs.push_back({.name = field.bytes});
    if (field.key == FunctionProto::kNode) nodes.push_back(field.bytes);
    if (field.key == FunctionProto::kValueInfo) infos.push_back(field.bytes);
    if (field.key == FunctionProto::kAttributeDefault) {
      GRAFT_ASSIGN(std::string bytes,
                   Detach(field.bytes, MessageKind::kAttribute, model_.source.external, pinned_));
      region.properties.emplace_back(kAttributeDefaultProperty, std::move(bytes));
    }
  }
  for (const std::string_view node : nodes) GRAFT_TRY(ReadNode(node));
  ReadValueInfos(infos, {});
  return Finish(outputs);
}

absl::Status RegionReader::ReadInputs(const Protos& inputs, const Protos& initializers) {
  absl::flat_hash_map<std::string_view, Tensor> tensors;
  for (const std::string_view proto : initializers) {
    const std::string_view name = BytesOf(proto, TensorProto::kName);
    absl::StatusOr<Tensor> tensor = DecodeTensor(proto, model_.source.file, model_.source.external);
    if (!tensor.ok()) return InContext(Cat("the initializer `", name, '`'), tensor.status());
    if (!tensors.emplace(name, *std::move(tensor)).second) {
      return Invalid("two initializers are called `", name, '`');
    }
  }
  for (const std::string_view info : inputs) {
    const std::string_view name = BytesOf(info, ValueInfoProto::kName);
    const auto tensor = tensors.find(name);
    if (tensor == tensors.end()) {
      GRAFT_TRY(AddInput(name, TypeOfInfo(info), std::nullopt));
    } else if (model_.source.ir_version >= kIrWithDefaults) {
      GRAFT_TRY(AddInput(name, TypeOfInfo(info), tensor->second));
    } else {
      GRAFT_TRY(AddInitializer(name, tensor->second));
    }
    source_.inputs.push_back({FindLocal(name), info});
  }
  for (const std::string_view proto : initializers) {
    const std::string_view name = BytesOf(proto, TensorProto::kName);
    if (!FindLocal(name)) GRAFT_TRY(AddInitializer(name, tensors[name]));
    source_.initializers.push_back({FindLocal(name), proto});
  }
  return absl::OkStatus();
}

absl::Status RegionReader::AddInput(std::string_view name, const Type& type,
                                    std::optional<Tensor> fallback) {
  return Define(name, graph_.AddInput(id_, "", type, std::move(fallback)));
}

absl::Status RegionReader::AddInitializer(std::string_view name, const Tensor& tensor) {
  if (id_ != Graph::kMain || !model_.trainable.contains(name)) {
    return Define(name, graph_.AddConstant(id_, tensor));
  }
  graph_.mutable_region(id_).properties.emplace_back(kUnlistedInputProperty, name);
  return AddInput(name, tensor.type(), tensor);
}

absl::Status RegionReader::ReadSparse(std::string_view proto) {
  const std::string_view name = NameOfSparse(proto);
  if (name.empty()) return Invalid("a sparse initializer has no name");
  Source& source = model_.source;
  GRAFT_ASSIGN(std::string detached, Detach(proto, MessageKind::kSparse, source.external, pinned_));
  if (detached != proto) proto = source.made.emplace_back(std::move(detached));
  const ValueId known = FindLocal(name);
  if (known && graph_.value(known).kind == ValueKind::kInput) {
    graph_.mutable_region(id_).properties.emplace_back(kSparseDefaultProperty, proto);
  } else {
    GRAFT_TRY(ReadNode(source.made.emplace_back(SparseAsNode(proto))));
  }
  source_.sparse_initializers.push_back({FindLocal(name), proto});
  return absl::OkStatus();
}

void RegionReader::PinAnnotated(std::string_view annotation) {
  for (const Field& field : Fields(annotation)) {
    if (field.key == AnnotationProto::kTensorName) Pin(field.bytes);
    if (field.key == AnnotationProto::kParameterNames)
      Pin(BytesOf(field.bytes, EntryProto::kValue));
  }
}

// Of several descriptions of a value, that as an input counts first, then that as an output.
void RegionReader::ReadValueInfos(const Protos& infos, const std::vector<Output>& outputs) {
  const auto describe = [this](std::string_view info) {
    const ValueId value = FindLocal(BytesOf(info, ValueInfoProto::kName));
    if (value && graph_.value(value).declared_type == TypeId(0)) {
      graph_.SetDeclaredType(value, graph_.Intern(TypeOfInfo(info)));
    }
    return value;
  };
  for (const Output& output : outputs) describe(output.info);
  for (const std::string_view info : infos) source_.value_infos.push_back({describe(info), info});
  for (ValueInfoSource& info : source_.value_infos) {
    if (info.value) info.type = graph_.value(info.value).declared_type;
  }
}

absl::Status RegionReader::Finish(const std::vector<Output>& outputs) {
  std::vector<Port> ports;
  std::vector<ValueId> values;
  for (const Output& output : outputs) {
    const ValueId value = Find(output.name);
    if (!value) forward_uses_.push_back({UseId(graph_.use_limit() + values.size()), output.name});
    // A function's outputs are bare names.
    const bool bare = value && output.info.empty();
    ports.push_back(
        {Cat(output.name), bare ? graph_.declared_type(value) : TypeOfInfo(output.info)});
    values.push_back(value);
    source_.outputs.push_back({value, output.info});
  }
  absl::flat_hash_set<std::string_view> seen;
  for (const std::string_view name : pinned_) {
    if (!seen.insert(name).second) continue;
    if (const ValueId value = FindLocal(name)) {
      ports.push_back({Cat(name), graph_.declared_type(value), /*hidden=*/true});
      values.push_back(value);
    } else if (outer_ != nullptr) {
      outer_->Pin(name);
    }
  }
  graph_.SetOutputs(id_, std::move(ports), values);
  return ResolveForwardUses();
}

absl::Status RegionReader::ResolveForwardUses() {
  for (const ForwardUse& forward : forward_uses_) {
    if (const ValueId value = FindLocal(forward.name)) {
      graph_.SetOperand(forward.use, value);
      model_.out_of_order = true;
    } else if (outer_ != nullptr) {
      outer_->forward_uses_.push_back(forward);
    } else if (const NodeId user = graph_.use(forward.use).user; graph_.IsExit(user)) {
      return Invalid("nothing defines the output `", forward.name, '`');
    } else {
      return Invalid(graph_.Describe(user), " uses `", forward.name, "`, which nothing defines");
    }
  }
  return absl::OkStatus();
}

absl::Status RegionReader::Define(std::string_view name, ValueId value) {
  if (name.empty()) return Invalid("an input or an initializer has no name");
  if (!values_.emplace(name, value).second) return Invalid('`', name, "` is defined twice");
  graph_.SetName(value, name);
  return absl::OkStatus();
}

ValueId RegionReader::FindLocal(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? ValueId() : found->second;
}

ValueId RegionReader::Find(std::string_view name) const {
  const ValueId value = FindLocal(name);
  return value || outer_ == nullptr ? value : outer_->Find(name);
}

}  // namespace graft::onnx
