// Reading a NodeProto.
#include "formats/onnx/opaque.h"
#include "formats/onnx/reader.h"

namespace graft::onnx {

void ParsedNode::Parse(std::string_view proto) {
  name = op_type = domain = overload = {};
  is_placed = false;
  inputs.clear();
  outputs.clear();
  attributes.clear();
  for (const Field& field : Fields(proto)) {
    if (field.key == NodeProto::kInput) inputs.push_back(field.bytes);
    if (field.key == NodeProto::kOutput) outputs.push_back(field.bytes);
    if (field.key == NodeProto::kName) name = field.bytes;
    if (field.key == NodeProto::kOpType) op_type = field.bytes;
    if (field.key == NodeProto::kAttribute) attributes.push_back(DecodeAttribute(field.bytes));
    if (field.key == NodeProto::kDomain) domain = CanonicalDomain(field.bytes);
    if (field.key == NodeProto::kOverload) overload = field.bytes;
    if (field.key == NodeProto::kDeviceConfiguration) is_placed = true;
  }
}

std::string ParsedNode::Describe() const {
  const std::string_view kind = op_type.empty() ? "the node" : op_type;
  const std::string_view label = name.empty() && !outputs.empty() ? outputs[0] : name;
  return label.empty() ? Cat(kind) : Cat(kind, " `", label, '`');
}

absl::Status RegionReader::ReadNode(std::string_view proto) {
  node_.Parse(proto);
  for (Attribute& attribute : node_.attributes) {
    absl::Status status = ReadAttributeValue(attribute);
    if (status.ok()) continue;
    // A fault in a subgraph names its own node, not every one around it.
    if (attribute.type == AttributeType::kGraph) return status;
    return InContext(Cat(node_.Describe(), ", attribute `", attribute.name, '`'), status);
  }
  if (std::optional<Tensor> tensor = ConstantOfNode()) {
    const ValueId value = graph_.AddConstant(id_, *std::move(tensor));
    source_.constant_nodes.push_back({value, proto, NodeId(graph_.node_limit())});
    return Define(node_.outputs[0], value);
  }
  if (const absl::Status bound = Bind(node_, model_, bound_); !bound.ok()) {
    return InContext(node_.Describe(), bound);
  }
  return AddBoundNode(proto);
}

absl::Status RegionReader::ReadAttributeValue(Attribute& attribute) {
  if (!attribute.value.is_none()) return absl::OkStatus();
  Source& source = model_.source;
  if (!attribute.reference && attribute.type == AttributeType::kGraph) {
    if (depth_ == kMaxRegionDepth) {
      return Invalid("subgraphs are nested over ", kMaxRegionDepth, " deep");
    }
    const RegionId subgraph = graph_.AddRegion(id_);
    attribute.value = Datum::Of(subgraph);
    return RegionReader(model_, subgraph, this)
        .ReadGraph(BytesOf(attribute.proto, AttributeProto::kGraph));
  }
  if (!attribute.reference && attribute.type == AttributeType::kTensor) {
    const absl::StatusOr<Tensor> tensor = DecodeTensor(
        BytesOf(attribute.proto, AttributeProto::kTensor), source.file, source.external);
    if (tensor.ok()) attribute.value = Datum::Of(*tensor);
    if (!absl::IsUnimplemented(tensor.status())) return tensor.status();
  }
  GRAFT_ASSIGN(std::string bytes,
               Detach(attribute.proto, MessageKind::kAttribute, source.external, pinned_));
  attribute.value = Datum::Opaque(std::move(bytes));
  return absl::OkStatus();
}

std::optional<Tensor> RegionReader::ConstantOfNode() const {
  const bool is_constant = node_.op_type == "Constant" && node_.domain.empty() &&
                           node_.inputs.empty() && node_.attributes.size() == 1 &&
                           node_.outputs.size() == 1 && !node_.outputs[0].empty() &&
                           !model_.functions.contains({node_.domain, node_.op_type});
  return is_constant ? AsConstant(node_.attributes[0]) : std::nullopt;
}

absl::Status RegionReader::AddBoundNode(std::string_view proto) {
  operands_.clear();
  for (BoundNode::Operand& operand : bound_.operands) {
    const ValueId value = operand.constant ? graph_.AddConstant(id_, *std::move(operand.constant))
                                           : Find(operand.name);
    if (!value && !operand.name.empty()) {
      forward_uses_.push_back({UseId(graph_.use_limit() + operands_.size()), operand.name});
    }
    operands_.push_back(value);
  }
  const int num_outputs = static_cast<int>(node_.outputs.size());
  const NodeId id = graph_.AddNode(id_, *bound_.op, operands_, bound_.params, num_outputs);
  graph_.SetName(id, node_.name);
  model_.source.nodes.resize(id.index);  // Exits have ids too.
  model_.source.nodes.push_back(proto);
  if (node_.is_placed) model_.source.placed_nodes.push_back(id);
  for (int i = 0; i < num_outputs; ++i) {
    if (node_.outputs[i].empty()) {
      graph_.MarkAbsent(graph_.output(id, i));
    } else {
      GRAFT_TRY(Define(node_.outputs[i], graph_.output(id, i)));
    }
  }
  return absl::OkStatus();
}

}  // namespace graft::onnx
