#include "tools/query/match.h"

#include "engine/run/session.h"
#include "tools/describe/describe.h"

namespace graft {
namespace {

bool IsBuilt(const Datum& datum, const Graph::Mark& start) {
  switch (datum.kind()) {
    case Datum::Kind::kNode:
      return datum.node().index >= start.nodes;
    case Datum::Kind::kValue:
    case Datum::Kind::kTensor:
      return datum.value() && datum.value().index >= start.values;
    case Datum::Kind::kList:
      return std::ranges::any_of(datum.list(),
                                 [&](const Datum& item) { return IsBuilt(item, start); });
    default:
      return false;
  }
}

QueryMatch Record(const Graph& graph, const Query& query, const Binder& binder, const Frame& frame,
                  const Graph::Mark& start) {
  QueryMatch match = {PlaceOf(graph, binder.matched()[0].node)};
  absl::flat_hash_set<NodeId> seen;
  for (const Matched& one : binder.matched()) {
    if (seen.insert(one.node).second) match.nodes.push_back(one.node);
  }
  for (const RuleVariable& variable : query.rule->variables) {
    Datum value = frame[variable.slot].value_or(Datum());
    // A rule sees its root without a fused activation, as a node that was built for it.
    for (const Matched& one : binder.matched()) {
      if (one.bare && value == Datum::Of(one.bare)) value = Datum::Of(one.node);
    }
    match.bindings.push_back({std::string(variable.name()), IsBuilt(value, start) ? Datum() : value,
                              Describe(graph, value)});
  }
  return match;
}

}  // namespace

absl::StatusOr<std::vector<QueryMatch>> FindMatches(Graph& graph, const Query& query,
                                                    const RewriteOptions& options) {
  const Transaction naming(graph);
  NameTheNameless(graph);
  Facts facts(graph, options.assumed);
  Frame frame;
  Builder builder(facts);
  Binder binder(facts, frame, &builder);
  const auto is_allowed = [&](const Matched& m) {
    return options.gate == nullptr || options.gate->Allows(m.node);
  };

  std::vector<QueryMatch> matches;
  for (const NodeId node : graph.Nodes()) {
    const RegionId region = graph.node(node).region;
    const Transaction attempt(graph);
    facts.budget().Renew();
    builder.Start(region, graph.node(node).level);
    const bool found =
        binder.Search(*query.rule, node, graph.VersionOf(*query.rule->target, region),
                      [&] { return std::ranges::all_of(binder.matched(), is_allowed); });
    if (found) matches.push_back(Record(graph, query, binder, frame, attempt.start()));
    if (!found && facts.budget().exhausted())
      return Invalid("at ", graph.Describe(node), ": ", kOverBudget);
  }
  return matches;
}

}  // namespace graft
