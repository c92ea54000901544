// Writing a NodeProto.
#include <algorithm>

#include "formats/onnx/attributes.h"
#include "formats/onnx/devices.h"
#include "formats/onnx/writer.h"

namespace graft::onnx {
namespace {

using Kind = Datum::Kind;

// Whether the attribute's bytes in the file may be out of date, or name external data.
bool MayChange(const Datum& param) {
  return param.Is(Kind::kRegion) || param.Is(Kind::kTensor) || param.Is(Kind::kOpaque);
}

size_t CountInputs(std::string_view proto) {
  size_t count = 0;
  for (const Field& field : Fields(proto)) count += field.key == NodeProto::kInput;
  return count;
}

// The parameter that the node's `position`-th attribute was read into, or none.
Datum ParamOf(const Graph& graph, NodeId id, std::string_view attribute, int position) {
  const OpDef& op = graph.op(id);
  if (!op.declared()) return graph.params(id)[position];
  const int index = op.FindArg(BytesOf(attribute, AttributeProto::kName)) - op.num_operands;
  return index < 0 ? Datum() : graph.params(id)[index];
}

bool IsOverload(const OpDef& op, const ArgDef& param) {
  return !op.declared() && param.name == kOverloadParam && param.kind == ArgKind::kString;
}

void CopyFields(std::string_view proto, Key key, Message& out) {
  for (const Field& field : Fields(proto)) {
    if (field.key == key) out.BorrowRaw(field.whole);
  }
}

}  // namespace

bool IsAttribute(const Graph& graph, NodeId id, uint32_t operand) {
  const OpDef& op = graph.op(id);
  return operand < op.num_operands && op.args[operand].attribute_before > 0 &&
         op.args[operand].StoredAsAttribute(graph.VersionOf(*op.dialect, graph.node(id).region));
}

absl::Status RegionWriter::AddNode(NodeId id) {
  const std::string_view proto = model_.ProtoOf(id);
  node_.Clear();
  AddNames(id, proto, node_);
  const absl::Status status = proto.empty() ? EncodeNode(id, node_) : CopyNode(id, proto, node_);
  if (!status.ok()) return InContext(graph_.Describe(id), status);
  nodes_.Nested(node_key_, node_);
  return absl::OkStatus();
}

void RegionWriter::AddNames(NodeId id, std::string_view proto, Message& out) {
  const Node& node = graph_.node(id);
  // Absent inputs at the end are left off, unless the file had them or a list follows them.
  uint32_t end = node.num_operands;
  if (!node.op->is_variadic()) {
    while (end > 0 && (!graph_.operand(id, end - 1) || IsAttribute(graph_, id, end - 1))) --end;
  }
  size_t written = 0;
  for (uint32_t i = 0; i < end; ++i) {
    if (IsAttribute(graph_, id, i)) continue;
    out.String(NodeProto::kInput, Use(graph_.operand(id, i)));
    ++written;
  }
  if (end < node.num_operands) {
    for (size_t n = CountInputs(proto); n > written; --n) out.String(NodeProto::kInput, "");
  }
  for (uint32_t i = 0; i < node.num_outputs; ++i) {
    out.String(NodeProto::kOutput, model_.names[graph_.output(id, i)]);
  }
}

absl::Status RegionWriter::CopyNode(NodeId id, std::string_view proto, Message& out) {
  const bool renamed = NameOf(id) != BytesOf(proto, NodeProto::kName);
  if (renamed) out.String(NodeProto::kName, NameOf(id));
  const bool may_change = std::ranges::any_of(graph_.params(id), MayChange);
  int position = 0;
  bool is_placed = false;
  for (const Field& field : Fields(proto)) {
    if (field.key == NodeProto::kInput || field.key == NodeProto::kOutput) continue;
    if (field.key == NodeProto::kName && renamed) continue;
    if (field.key == NodeProto::kDeviceConfiguration) {
      if (!std::exchange(is_placed, true)) out.Append(DeviceConfigurations(proto, out));
    } else if (field.key == NodeProto::kAttribute && may_change) {
      const Datum param = ParamOf(graph_, id, field.bytes, position++);
      GRAFT_ASSIGN(const Message attribute, UpdateAttribute(field.bytes, param));
      out.Nested(field.key, attribute);
    } else {
      out.BorrowRaw(field.whole);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Message> RegionWriter::UpdateAttribute(std::string_view proto, const Datum& value) {
  const auto with = [proto](Key key, const Message& content) {
    return Patch(proto, {{key, Message().Nested(key, content)}});
  };
  if (value.Is(Kind::kRegion)) {
    GRAFT_ASSIGN(const Message subgraph, RegionWriter(model_, value.region(), this).WriteGraph());
    return with(AttributeProto::kGraph, subgraph);
  }
  if (value.Is(Kind::kTensor)) {
    return with(AttributeProto::kTensor,
                model_.tensors.Encode(value.tensor(), BytesOf(proto, AttributeProto::kTensor)));
  }
  return Message().BorrowRaw(value.Is(Kind::kOpaque) ? value.text() : proto);
}

// Returns the NodeProto whose metadata a new node carries. Each output of a wide node may have
// become a node of its own, so a long one is stripped of its leading inputs and outputs, once for
// them all.
std::string_view RegionWriter::ForebearOf(NodeId id) {
  constexpr size_t kLongProto = 1024;
  const NodeId source = graph_.node(id).source;
  const std::string_view proto = model_.ProtoOf(source);
  if (proto.size() < kLongProto) return proto;
  const auto [entry, is_new] = long_forebears_.try_emplace(source, proto);
  // A device configuration refers to them.
  if (!is_new || FindField(proto, NodeProto::kDeviceConfiguration)) return entry->second;
  for (const Field& field : Fields(proto)) {
    if (field.key != NodeProto::kInput && field.key != NodeProto::kOutput) break;
    entry->second.remove_prefix(field.whole.size());
  }
  return entry->second;
}

absl::Status RegionWriter::EncodeNode(NodeId id, Message& out) {
  const OpDef& op = graph_.op(id);
  if (op.declared()) GRAFT_TRY(CheckIsOnnx(op));
  const std::string& domain = op.declared() ? *op.dialect->domain : op.domain;
  model_.Import(domain);
  const std::string_view forebear = ForebearOf(id);

  if (!NameOf(id).empty()) out.String(NodeProto::kName, NameOf(id));
  out.String(NodeProto::kOpType, op.name);
  GRAFT_TRY(EncodeAttributes(id, out));
  CopyFields(forebear, NodeProto::kDocString, out);
  if (!domain.empty()) out.String(NodeProto::kDomain, domain);
  for (int i = 0; i < op.num_params(); ++i) {
    if (IsOverload(op, op.param(i))) out.String(NodeProto::kOverload, graph_.params(id)[i].text());
  }
  CopyFields(forebear, NodeProto::kMetadata, out);
  // Only a copy, as inlining makes, can descend from a node that is placed on devices.
  out.Append(DeviceConfigurations(forebear, out));
  return absl::OkStatus();
}

absl::Status RegionWriter::EncodeAttributes(NodeId id, Message& out) {
  const OpDef& op = graph_.op(id);
  for (int i = 0; i < op.num_operands; ++i) {
    const ValueId operand = graph_.operand(id, i);
    if (!operand || !IsAttribute(graph_, id, i)) continue;
    const Tensor* constant = graph_.constant(operand);
    if (constant == nullptr) {
      return Invalid('`', op.args[i].name, "` must be a constant before opset ",
                     op.args[i].attribute_before);
    }
    GRAFT_ASSIGN(const Message attribute, EncodeOperand(op.args[i], *constant));
    out.Nested(NodeProto::kAttribute, attribute);
  }
  for (int i = 0; i < op.num_params(); ++i) {
    const ArgDef& arg = op.param(i);
    const Datum& value = graph_.params(id)[i];
    if (value.is_none() || IsOverload(op, arg)) continue;
    Message attribute;
    if (value.Is(Kind::kRegion)) {
      GRAFT_ASSIGN(const Message subgraph, RegionWriter(model_, value.region(), this).WriteGraph());
      attribute =
          EncodeAttribute(arg.name, AttributeType::kGraph, AttributeProto::kGraph, subgraph);
    } else {
      GRAFT_ASSIGN(attribute, EncodeAttribute(arg.name, arg.kind, value, model_.tensors));
    }
    out.Nested(NodeProto::kAttribute, attribute);
  }
  return absl::OkStatus();
}

std::string_view RegionWriter::NameOf(NodeId id) const {
  const auto changed = node_names_.find(id);
  return changed == node_names_.end() ? graph_.name(id) : changed->second;
}

}  // namespace graft::onnx
