#include "engine/ir/order.h"

#include <algorithm>

#include <absl/container/inlined_vector.h>

namespace graft {
namespace {

// Appends the nodes of `region` that `node` uses, itself or from within its subgraphs.
void AddProducers(const Graph& graph, RegionId region, NodeId node, std::vector<NodeId>& out) {
  for (uint32_t i = graph.node(node).num_operands; i-- > 0;) {
    const ValueId operand = graph.operand(node, i);
    if (operand && graph.value(operand).producer && graph.value(operand).region == region) {
      out.push_back(graph.value(operand).producer);
    }
  }
  for (const RegionId subgraph : graph.Subgraphs(node)) {
    AddProducers(graph, region, graph.region(subgraph).exit, out);
    for (const NodeId inner : graph.Nodes(subgraph)) AddProducers(graph, region, inner, out);
  }
}

// Orders by level, bringing forward whatever a node needs. Sets `on_cycle` if that is impossible.
std::vector<NodeId> Order(const Graph& graph, RegionId region, NodeId& on_cycle) {
  const std::vector<NodeId>& all = graph.region(region).nodes;
  std::vector<NodeId> by_level = graph.Nodes(region).ToVector();
  const auto level_of = [&](NodeId id) { return graph.node(id).level; };
  // The nodes of a file come in order, and those that rewrites add are few.
  const auto added = std::ranges::is_sorted_until(by_level, {}, level_of);
  std::ranges::stable_sort(added, by_level.end(), {}, level_of);
  std::ranges::inplace_merge(by_level, added, {}, level_of);

  // The main region is most of the graph; for a small subgraph a table of all nodes costs too much.
  enum State : uint8_t { kNew, kOpen, kDone };
  const bool dense = region == Graph::kMain;
  std::vector<State> states(dense ? graph.node_limit() : all.size(), kNew);
  const auto state = [&](NodeId id) -> State& {
    return states[dense ? id.index : std::ranges::lower_bound(all, id) - all.begin()];
  };

  std::vector<NodeId> ordered;
  std::vector<NodeId> stack;
  std::vector<NodeId> producers;
  ordered.reserve(by_level.size());
  const auto is_there = [&](ValueId operand) {
    const NodeId producer = operand ? graph.value(operand).producer : NodeId();
    return !producer || graph.value(operand).region != region || state(producer) == kDone;
  };
  for (const NodeId start : by_level) {
    if (state(start) == kNew && !graph.node(start).has_subgraphs &&
        std::ranges::all_of(graph.operands(start), is_there)) {
      state(start) = kDone;
      ordered.push_back(start);
      continue;
    }
    stack.push_back(start);
    while (!stack.empty()) {
      const NodeId id = stack.back();
      if (state(id) != kNew) {
        if (std::exchange(state(id), kDone) == kOpen) ordered.push_back(id);
        stack.pop_back();
        continue;
      }
      state(id) = kOpen;
      producers.clear();
      AddProducers(graph, region, id, producers);
      for (const NodeId producer : producers) {
        if (state(producer) == kOpen) on_cycle = producer;
        if (state(producer) == kNew) stack.push_back(producer);
      }
    }
  }
  return ordered;
}

}  // namespace

std::vector<NodeId> OrderedNodes(const Graph& graph, RegionId region) {
  NodeId on_cycle;
  return Order(graph, region, on_cycle);
}

NodeId NodeOnCycle(const Graph& graph, RegionId region) {
  NodeId on_cycle;
  Order(graph, region, on_cycle);
  return on_cycle;
}

// What lies above `old`, or at a lower level, cannot have depended on it. So the search goes up
// from `value` until it meets such nodes. If it came to a former user of `old`, it would go round
// in a circle, which the limit ends.
bool IsPlainlyIndependent(const Graph& graph, ValueId value, ValueId old) {
  constexpr size_t kMaxSteps = 64;
  const NodeId replaced = graph.value(old).producer;
  if (!replaced || graph.value(value).region != graph.value(old).region) return false;
  const RegionId region = graph.node(replaced).region;
  const uint32_t level = graph.node(replaced).level;
  using Nodes = absl::InlinedVector<NodeId, kMaxSteps>;
  // Tells whether there was room for all of them.
  const auto add_producers = [&](NodeId node, Nodes& nodes) {
    if (graph.node(node).has_subgraphs || graph.node(node).num_operands > kMaxSteps) return false;
    for (const ValueId operand : graph.operands(node)) {
      const NodeId producer = operand ? graph.value(operand).producer : NodeId();
      if (!producer || graph.node(producer).region != region || graph.node(producer).level < level)
        continue;
      if (nodes.size() == kMaxSteps) return false;
      nodes.push_back(producer);
    }
    return true;
  };
  Nodes above = {replaced};
  for (size_t i = 0; i < above.size(); ++i) add_producers(above[i], above);
  Nodes open = {graph.value(value).producer};
  for (size_t i = 0; i < open.size(); ++i) {
    if (std::ranges::count(above, open[i]) == 0 && !add_producers(open[i], open)) return false;
  }
  return true;
}

absl::Status AssignLevels(Graph& graph) {
  for (const RegionId region : graph.AllRegionIds()) {
    NodeId on_cycle;
    const std::vector<NodeId> ordered = Order(graph, region, on_cycle);
    if (on_cycle) return Invalid("the graph has a cycle through ", graph.Describe(on_cycle));
    for (uint32_t level = 0; level < ordered.size(); ++level) graph.SetLevel(ordered[level], level);
  }
  return absl::OkStatus();
}

}  // namespace graft
