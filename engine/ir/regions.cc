#include "engine/ir/regions.h"

namespace graft {
namespace {

void AddOwnNodes(const Graph& graph, RegionId region, std::vector<NodeId>& nodes) {
  for (const NodeId node : graph.Nodes(region)) nodes.push_back(node);
  nodes.push_back(graph.region(region).exit);
}

std::vector<NodeId> WithSubgraphs(const Graph& graph, std::vector<NodeId> nodes) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const RegionId subgraph : graph.Subgraphs(nodes[i])) AddOwnNodes(graph, subgraph, nodes);
  }
  return nodes;
}

}  // namespace

bool IsLive(const Graph& graph, RegionId region) {
  const NodeId exit = graph.region(region).exit;
  return !exit || !graph.node(exit).erased;
}

RegionId TopOf(const Graph& graph, RegionId region) {
  while (graph.region(region).parent) region = graph.region(region).parent;
  return region;
}

std::vector<RegionId> LiveRegions(const Graph& graph) {
  std::vector<RegionId> regions;
  for (const RegionId region : graph.AllRegionIds()) {
    if (IsLive(graph, region)) regions.push_back(region);
  }
  return regions;
}

std::vector<RegionId> TopRegions(const Graph& graph) {
  std::vector<RegionId> regions = LiveRegions(graph);
  std::erase_if(regions, [&](RegionId id) { return static_cast<bool>(graph.region(id).parent); });
  return regions;
}

std::vector<NodeId> NodesWithin(const Graph& graph, RegionId region) {
  std::vector<NodeId> nodes;
  AddOwnNodes(graph, region, nodes);
  return WithSubgraphs(graph, std::move(nodes));
}

std::vector<NodeId> NodesWithin(const Graph& graph, NodeId node) {
  return WithSubgraphs(graph, {node});
}

std::vector<ValueId> ValuesRead(const Graph& graph, NodeId node) {
  std::vector<ValueId> values;
  for (const NodeId user : NodesWithin(graph, node)) {
    for (const ValueId operand : graph.operands(user)) {
      if (operand) values.push_back(operand);
    }
  }
  return values;
}

bool HasEffects(const Graph& graph, NodeId node) {
  return graph.op(node).effects ||
         std::ranges::any_of(graph.Subgraphs(node), [&](RegionId subgraph) {
           return std::ranges::any_of(graph.Nodes(subgraph),
                                      [&](NodeId inner) { return HasEffects(graph, inner); });
         });
}

int64_t ConstantBytes(const Graph& graph) {
  int64_t bytes = 0;
  for (const RegionId region : LiveRegions(graph)) {
    for (const ValueId constant : graph.Constants(region))
      bytes += graph.constant(constant)->byte_size();
  }
  return bytes;
}

}  // namespace graft
