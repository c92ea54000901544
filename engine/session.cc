#include "engine/session.h"

namespace graft {

Session::Session(Graph& graph, const RewriteOptions& options)
    : graph_(graph),
      options_(options),
      facts_(graph),
      builder_(facts_),
      binder_(facts_, frame_, &builder_),
      replacer_(facts_, builder_) {}

bool Session::BuiltBy(const Knob& rule) const {
  return std::ranges::any_of(binder_.matched(), [&](const Matched& match) {
    return built_once_.contains({match.node, &rule});
  });
}

bool Session::Try(const Knob& knob, NodeId root) {
  const Rule& rule = knob.rule;
  const RegionId region = graph_.node(root).region;
  const int version =
      graph_.VersionOf(knob.target != nullptr ? *knob.target : graph_.dialect(), region);
  const Graph::Mark start = graph_.Begin();
  facts_.budget().Renew();
  builder_.Start(region, graph_.node(root).rank);
  replacer_.Start();
  const bool fired = binder_.Search(rule, root, version, [&] {
    return !(rule.once && BuiltBy(knob)) &&
           replacer_.Replace(rule, binder_.matched(), frame_, version);
  });
  graph_.Commit();

  if (fired) {
    history_.push_back(&knob);
    bytes_computed_ += facts_.budget().bytes_spent();
    for (uint32_t node = start.nodes; rule.once && node < graph_.node_limit(); ++node)
      built_once_.insert({NodeId(node), &knob});
    return true;
  }
  absl::Status refusal = replacer_.refusal();
  refusal.Update(builder_.refusal());
  if (facts_.budget().exhausted()) refusal = absl::ResourceExhaustedError(kOverBudget);
  if (!refusal.ok()) refusals_[{root, knob.order}] = {&knob, std::string(refusal.message())};
  return false;
}

void Session::TakeBack(const Checkpoint& checkpoint) {
  graph_.RollBack(checkpoint.mark);
  graph_.Commit();
  history_.resize(checkpoint.rewrites);
  const NodeId first_gone(checkpoint.mark.nodes);
  absl::erase_if(built_once_,
                 [first_gone](const auto& entry) { return entry.first >= first_gone; });
  refusals_.erase(refusals_.lower_bound({first_gone, 0}), refusals_.end());
}

RewriteReport Session::Report() const {
  std::map<int, RewriteReport::RuleCount> counts;
  const auto count_of = [&counts](const Knob* rule) -> auto& {
    return counts.try_emplace(rule->order, RewriteReport::RuleCount{rule}).first->second;
  };
  for (const Knob* rule : history_) ++count_of(rule).rewrites;
  for (const auto& [key, refusal] : refusals_) {
    if (graph_.node(key.first).erased) continue;
    RewriteReport::RuleCount& count = count_of(refusal.rule);
    if (count.refusals++ == 0)
      count.first_refusal = Cat(graph_.Describe(key.first), ": ", refusal.reason);
  }
  RewriteReport report = {.rewrites = static_cast<int64_t>(history_.size()),
                          .stopped_early = at_limit()};
  for (auto& entry : counts) report.rules.push_back(std::move(entry.second));
  return report;
}

}  // namespace graft
