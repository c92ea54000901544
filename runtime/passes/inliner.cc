#include "runtime/passes/inliner.h"

#include "engine/ir/equality.h"
#include "engine/ir/regions.h"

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

// Gives the uses of each large constant from `first_new` on, and its place among `results`, to the
// one in `top` that all copies share.
void ShareWeights(Graph& graph, ValueId first_new, RegionId top, std::vector<ValueId>& results,
                  SharedWeights& shared) {
  const ValueId end(graph.value_limit());
  for (const ValueId copy : graph.AllValueIds(first_new.index)) {
    const Tensor* tensor = graph.constant(copy);
    if (tensor == nullptr || tensor->byte_size() <= Builder::kAlwaysFoldedBytes ||
        graph.declared_type(copy).quantization || graph.IsOutput(copy))
      continue;
    ValueId& one = shared[{top, tensor->address()}];
    // The copy that made the entry may have been refused, and its ids given out again.
    if (!one || one.index >= graph.value_limit() || graph.value(one).erased ||
        graph.value(one).region != top || (one >= first_new && one < end) ||
        !SameValue(graph, one, copy)) {
      one = graph.AddConstant(top, *tensor);
      graph.CopyName(copy, one);
    }
    graph.RedirectUses(copy, one);
    std::ranges::replace(results, copy, one);
  }
}

}  // namespace

bool Inline(Session& session, const Pass& pass, NodeId node, RegionId body,
            std::span<const ValueId> arguments, const Resolutions& resolutions,
            SharedWeights* shared) {
  Graph& graph = session.graph();
  const Node call = graph.node(node);
  const Region& region = graph.region(body);
  std::vector<NodeId> involved = NodesWithin(graph, body);
  if (arguments.size() != region.inputs.size() || call.num_outputs > region.ports.size() ||
      !CanCopy(graph, involved, DepthOf(graph, call.region) - DepthOf(graph, body)))
    return false;
  involved.insert(involved.begin(), node);
  return session.Replace(pass, involved, [&] {
    // A function serves many types, and its dimensions' names mean something else in each call.
    Copier copier(graph, graph, /*with_types=*/static_cast<bool>(region.parent), &resolutions);
    for (size_t i = 0; i < arguments.size(); ++i) copier.Map(region.inputs[i], arguments[i]);
    const ValueId first_new(graph.value_limit());
    std::vector<ValueId> results = copier.CopyContent(body, call.region, call.level);
    if (shared != nullptr)
      ShareWeights(graph, first_new, TopOf(graph, call.region), results, *shared);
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
