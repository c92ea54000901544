#include "runtime/passes/inliner.h"

#include "engine/regions.h"

namespace graft {
namespace {

int DepthOf(const Graph& graph, RegionId region) {
  int depth = 0;
  while ((region = graph.region(region).parent)) ++depth;
  return depth;
}

// The file refers to the value of a hidden port by its name, which a copy may not keep.
bool CanCopy(const Graph& graph, const std::vector<NodeId>& nodes, int added_depth) {
  return std::ranges::all_of(nodes, [&](NodeId node) {
    const RegionId region = graph.node(node).region;
    return !graph.IsExit(node) ||
           (std::ranges::none_of(graph.region(region).ports, &Port::hidden) &&
            DepthOf(graph, region) + added_depth <= kMaxRegionDepth);
  });
}

}  // namespace

bool Inline(Session& session, const Knob& knob, NodeId node, RegionId body,
            std::span<const ValueId> arguments, const Resolutions& resolutions) {
  Graph& graph = session.graph();
  const Node call = graph.node(node);
  const Region& region = graph.region(body);
  std::vector<NodeId> involved = NodesWithin(graph, body);
  if (arguments.size() != region.inputs.size() || call.num_outputs > region.ports.size() ||
      !CanCopy(graph, involved, DepthOf(graph, call.region) - DepthOf(graph, body)))
    return false;
  involved.insert(involved.begin(), node);
  return session.Replace(knob, involved, [&] {
    // A function serves many types, and its dimensions' names mean something else in each call.
    Copier copier(graph, graph, /*with_types=*/static_cast<bool>(region.parent), &resolutions);
    for (size_t i = 0; i < arguments.size(); ++i) copier.Map(region.inputs[i], arguments[i]);
    const ValueId first_new(graph.value_limit());
    const std::vector<ValueId> results = copier.CopyContent(body, call.region, call.rank);
    std::vector<Swap> swaps;
    for (uint32_t i = 0; i < call.num_outputs; ++i) {
      if (graph.value(graph.output(node, i)).kind == ValueKind::kAbsent) continue;
      if (results[i] >= first_new) graph.SetName(results[i], "");  // It takes over the result's.
      swaps.push_back({graph.output(node, i), results[i]});
    }
    return swaps;
  });
}

}  // namespace graft
