// Copies a graph by adding its nodes and values again, in the order of their ids.
#include "api/run.h"

namespace graft_v1 {
namespace {

using graft::NodeId;
using graft::ValueId;

// Operands that come later, and those of an erased node, are left absent.
void CopyNode(const graft::Graph& graph, NodeId id, graft::Graph& copy) {
  const graft::Node& node = graph.node(id);
  std::vector<ValueId> operands = graph.Operands(id);
  for (ValueId& operand : operands) {
    if (node.erased || operand.index >= copy.value_limit()) operand = {};
  }
  if (graph.IsExit(id)) return copy.SetOutputs(node.region, {}, operands);
  copy.AddNode(node.region, *node.op, operands, graph.params(id), node.num_outputs);
  copy.SetName(id, graph.name(id));
  copy.SetSource(id, node.source);
  copy.SetLevel(id, node.level);
}

void CopyLeaf(const graft::Graph& graph, ValueId id, graft::Graph& copy) {
  const graft::RegionId region = graph.value(id).region;
  if (const graft::Tensor* constant = graph.constant(id)) {
    copy.AddConstant(region, *constant);
    if (graph.value(id).erased) copy.EraseConstant(id);
  } else {
    const graft::Tensor* fallback = graph.input_default(id);
    copy.AddInput(region, "", {}, fallback != nullptr ? std::optional(*fallback) : std::nullopt);
  }
}

}  // namespace

graft::Graph CopyOf(const graft::Graph& graph) {
  graft::Graph copy(graph.shared_catalog(), &graph.dialect());
  copy.set_format_state({std::shared_ptr<void>(), graph.format_state()});
  if (graph.declarations_hold()) copy.TrustDeclarations();
  while (copy.region_limit() < graph.region_limit()) copy.AddRegion({});
  while (copy.node_limit() < graph.node_limit() || copy.value_limit() < graph.value_limit()) {
    const NodeId node(copy.node_limit());
    const ValueId value(copy.value_limit());
    const bool node_is_next =
        node.index < graph.node_limit() && graph.node(node).first_output == value.index;
    node_is_next ? CopyNode(graph, node, copy) : CopyLeaf(graph, value, copy);
  }
  for (graft::RegionId id(0); id.index < graph.region_limit(); ++id.index)
    copy.mutable_region(id) = graph.region(id);
  graft::TypeId interned(0);
  for (ValueId id(0); id.index < graph.value_limit(); ++id.index) {
    const graft::Value& value = graph.value(id);
    for (; interned <= value.declared_type; ++interned.index) copy.Intern(graph.type(interned));
    copy.SetName(id, graph.name(id));
    copy.SetDeclaredType(id, value.declared_type);
    if (value.kind == graft::ValueKind::kAbsent) copy.MarkAbsent(id);
  }
  for (NodeId id(0); id.index < graph.node_limit(); ++id.index) {
    if (graph.node(id).erased && !copy.node(id).erased) copy.EraseNode(id);
    for (uint32_t i = 0; !graph.node(id).erased && i < graph.node(id).num_operands; ++i) {
      if (copy.operand(id, i) != graph.operand(id, i))
        copy.SetOperand(copy.operand_use(id, i), graph.operand(id, i));
    }
  }
  return copy;
}

}  // namespace graft_v1
