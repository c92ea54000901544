#include "formats/onnx/skipped_casts.h"

namespace graft::onnx {
namespace {

// The search for a truncating Cast looks at no more than so many nodes for each Cast to booleans.
constexpr size_t kMaxSearched = 32;

bool IsCast(const OpDef& op) {
  return op.declared() && (op.name == "Cast" || op.name == "CastLike");
}

// Returns whether the node is a Cast that may give zero for a number that is not zero.
bool Truncates(Facts& facts, NodeId node) {
  const Graph& graph = facts.graph();
  if (!IsCast(graph.op(node))) return false;
  const DType from = facts.TypeOf(graph.operand(node, 0)).dtype;
  const DType to = facts.TypeOf(graph.output(node, 0)).dtype;
  if (from == DType::kBool || to == DType::kBool || from == to) return false;
  if (IsFloat(from) != IsFloat(to)) return IsFloat(from);
  return BitWidth(to) < BitWidth(from) || from == DType::kBF16;
}

// Returns whether a truncating Cast feeds `start` through nodes that a rewrite might drop. Those
// are the ones with one computed operand, and those that only move their first.
bool FollowsTruncation(Facts& facts, NodeId start) {
  const Graph& graph = facts.graph();
  NodeId node = start;
  for (size_t searched = 0; node && searched < kMaxSearched; ++searched) {
    if (node != start && Truncates(facts, node)) return true;
    const OpDef& op = graph.op(node);
    std::vector<ValueId> computed = graph.Operands(node);
    if (op.moves_data || IsCast(op)) computed.resize(1);
    std::erase_if(computed,
                  [&](ValueId value) { return !value || graph.constant(value) != nullptr; });
    node = op.declared() && computed.size() == 1 ? graph.value(computed[0]).producer : NodeId();
  }
  return false;
}

}  // namespace

std::vector<NodeId> NodesThatKeepCastsApart(Facts& facts) {
  const Graph& graph = facts.graph();
  std::vector<NodeId> found;
  for (const NodeId node : graph.Nodes()) {
    if (!IsCast(graph.op(node)) || facts.TypeOf(graph.output(node, 0)).dtype != DType::kBool)
      continue;
    const ValueId operand = graph.operand(node, 0);
    const NodeId feeder = graph.value(operand).producer;
    if (feeder && facts.TypeOf(operand).dtype != DType::kBool && FollowsTruncation(facts, feeder))
      found.push_back(feeder);
  }
  return found;
}

}  // namespace graft::onnx
