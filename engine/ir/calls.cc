#include "engine/ir/calls.h"

#include <algorithm>

#include "engine/ir/regions.h"

namespace graft {

Callees::Callees(const Graph& graph) {
  if (!graph.dialect().calls_by_name) return;
  for (const RegionId id : TopRegions(graph)) {
    const Region& body = graph.region(id);
    if (id == Graph::kMain) continue;
    const auto [entry, is_first] = bodies_.try_emplace({body.domain, body.name}, id);
    // Runtimes disagree on whether a function hides the operator of its name.
    const Dialect* dialect = graph.catalog().FindDomain(body.domain);
    if (!is_first || (dialect != nullptr && dialect->FindOp(body.name) != nullptr))
      entry->second = RegionId();
  }
}

RegionId Callees::Of(const OpDef& op) const {
  if (bodies_.empty() || op.declared()) return {};
  const auto found = bodies_.find({op.domain, op.name});
  return found != bodies_.end() ? found->second : RegionId();
}

std::optional<Resolutions> ResolveCall(Graph& graph, RegionId body, const CallSite& call) {
  const FileHooks* format = FileHooks::Of(graph);
  const auto is_opaque = [](const Datum& param) { return param.Is(Datum::Kind::kOpaque); };
  Resolutions resolutions;
  for (const NodeId node : NodesWithin(graph, body)) {
    if (std::ranges::none_of(graph.params(node), is_opaque)) continue;
    auto resolved =
        format != nullptr ? format->ResolveInCall(graph, node, call, body) : std::nullopt;
    if (!resolved) return std::nullopt;
    resolutions[node] = *std::move(resolved);
  }
  return resolutions;
}

}  // namespace graft
