#include "tools/explain/picture.h"

#include "tools/describe/describe.h"
#include "tools/draw/picture.h"
#include "tools/explain/replay.h"

namespace graft {

absl::StatusOr<std::string> DrawExplanation(Graph& graph, const WhySettings& options,
                                            const WhyReport& explanation, int64_t radius) {
  Picture picture = {.title = Cat(explanation.subject->name, " does not fire"), .radius = radius};
  int64_t rewrites = 0;
  const auto mark = [&](const std::vector<NodeId>& matched) {
    for (const NodeId node : matched) picture.nodes.push_back({node, Highlight::kMatched});
  };
  if (!explanation.misses.empty()) {
    const Miss& miss = explanation.misses[0].first;
    picture.title = Cat(miss.rule->name, " misses at ", miss.root.ToString());
    rewrites = miss.rewrites;
    mark(miss.matched);
    // The message goes with the first value at fault, or else with the root.
    for (const ValueId value : miss.at_fault)
      picture.values.push_back(
          {value, Highlight::kFailing, picture.values.empty() ? miss.message : ""});
    if (miss.at_fault.empty() && miss.root.node)
      picture.nodes.push_back({miss.root.node, Highlight::kFailing, miss.message});
  } else if (!explanation.fired.empty()) {
    const Firing& firing = explanation.fired[0];
    picture.title = Cat(firing.rule->name, " fires at ", firing.root.ToString());
    rewrites = firing.rewrites;
    mark(firing.matched);
  }
  const Transaction naming(graph);
  NameTheNameless(graph);
  explain::Replay replay(graph, {}, nullptr);
  if (rewrites > 0) {
    GRAFT_TRY(replay.Run(*options.plan, options.rewrite).status());
    replay.RollBackTo(rewrites);
  }
  return DrawPicture(graph, picture);
}

}  // namespace graft
