#include "engine/session.h"

#include "engine/hook_guard.h"
#include "engine/origins.h"

namespace graft {

Session::Session(Graph& graph, const RewriteOptions& options)
    : graph_(graph),
      options_(options),
      facts_(graph, options.assumed),
      builder_(facts_),
      binder_(facts_, frame_, &builder_),
      shortcuts_(facts_, builder_),
      replacer_(facts_, builder_),
      limit_(options.max_rewrites),
      watched_(!options.observers.empty() || options.profile != nullptr ||
               options.origins != nullptr) {
  if (options.origins != nullptr) options.origins->Start(graph);
  if (options.overseer != nullptr) AddOverseer(options.overseer);
}

void Session::Open(RegionId region, uint32_t rank) {
  start_ = graph_.Begin();
  facts_.budget().Renew();
  builder_.Start(region, rank);
  replacer_.Start();
  involved_.clear();
}

bool Session::Close(const Knob& knob, bool fired) {
  if (watched_) fired = CloseWatched(knob, fired);
  if (!fired) graph_.RollBack(start_);
  graph_.Commit();
  if (!fired) return false;
  history_.push_back(&knob);
  bytes_computed_ += facts_.budget().bytes_spent();
  for (uint32_t node = start_.nodes; node < graph_.node_limit(); ++node) {
    if (knob.rule.once) built_once_.insert({NodeId(node), &knob});
    if (!overseers_.empty()) involved_.emplace_back(node);
  }
  if (!overseers_.empty()) involved_.insert(involved_.end(), erased().begin(), erased().end());
  for (Overseer* overseer : overseers_) overseer->Rewrote(involved_);
  return true;
}

bool Session::MayInvolve(const Knob& knob, NodeId node) {
  if (knob.rule.once && built_once_.contains({node, &knob})) return false;
  if (watched_ || !overseers_.empty()) involved_.push_back(node);
  return Allows(node);
}

bool Session::MayInvolve(const Knob& knob, std::span<const NodeId> nodes) {
  return std::ranges::all_of(nodes, [&](NodeId node) { return MayInvolve(knob, node); });
}

bool Session::Allows(NodeId node) const {
  return std::ranges::all_of(overseers_, [node](const Overseer* o) { return o->Allows(node); });
}

bool Session::MayInvolve(const Knob& knob, const std::vector<Matched>& matched) {
  matched_ = true;
  involved_.clear();
  if (knob.rule.once || !overseers_.empty()) {
    return std::ranges::all_of(matched, [&](const Matched& m) { return MayInvolve(knob, m.node); });
  }
  for (size_t i = 0; watched_ && i < matched.size(); ++i) involved_.push_back(matched[i].node);
  return true;
}

bool Session::Attempt(const Knob& knob, NodeId root, const Shortcut* shortcut) {
  if (shortcut == nullptr || graph_.has_quantization()) return Search(knob, root);
  const ShortcutRunner::Outcome outcome = shortcuts_.Match(*shortcut, root);
  if (outcome == ShortcutRunner::kNoMatch) return false;
  if (outcome == ShortcutRunner::kMatch) {
    Open(graph_.node(root).region, graph_.node(root).rank);
    const std::vector<Matched>& matched = shortcuts_.matched();
    const bool fired = UnlessHookFails(*this, knob, [&] {
      const ValueId after = MayInvolve(knob, matched) ? shortcuts_.Build(*shortcut) : ValueId();
      return after && replacer_.ReplaceRoot(matched, after);
    });
    if (Close(knob, fired)) return true;
    if (stop_) return false;
  }
  return Search(knob, root);
}

bool Session::Search(const Knob& knob, NodeId root) {
  const RegionId region = graph_.node(root).region;
  const int version =
      graph_.VersionOf(knob.target != nullptr ? *knob.target : graph_.dialect(), region);
  Open(region, graph_.node(root).rank);
  const bool fired = UnlessHookFails(*this, knob, [&] {
    return binder_.Search(knob.rule, root, version, [&] {
      return MayInvolve(knob, binder_.matched()) &&
             replacer_.Replace(knob.rule, binder_.matched(), frame_, version);
    });
  });
  if (Close(knob, fired)) return true;
  if (stop_) return false;

  absl::Status refusal = replacer_.refusal();
  refusal.Update(builder_.refusal());
  if (facts_.budget().exhausted()) refusal = absl::ResourceExhaustedError(kOverBudget);
  if (!refusal.ok()) refusals_[{root, knob.order}] = {&knob, std::string(refusal.message())};
  for (Observer* observer : options_.observers) observer->Missed(*this, knob, root, refusal);
  return false;
}

bool Session::Change(const Knob& pass, RegionId region, absl::FunctionRef<bool(Builder&)> edit,
                     std::span<const NodeId> involved) {
  if (at_limit()) return false;
  Open(region, 0);
  return Close(pass, MayInvolve(pass, involved) &&
                         UnlessHookFails(*this, pass, [&] { return edit(builder_); }));
}

bool Session::Replace(const Knob& pass, std::span<const NodeId> nodes,
                      absl::FunctionRef<std::vector<Swap>()> make) {
  if (at_limit()) return false;
  Open(graph_.node(nodes[0]).region, graph_.node(nodes[0]).rank);
  const auto replace = [&] { return replacer_.ReplaceValues(nodes[0], make()); };
  return Close(pass, MayInvolve(pass, nodes) && UnlessHookFails(*this, pass, replace));
}

bool Session::ReplaceNode(const Knob& pass, NodeId node, NodeId twin) {
  if (at_limit()) return false;
  std::vector<ValueId> values;
  for (uint32_t i = 0; twin && i < graph_.node(twin).num_outputs; ++i)
    values.push_back(graph_.output(twin, i));
  Open(graph_.node(node).region, graph_.node(node).rank);
  const auto replace = [&] { return replacer_.ReplaceNode(node, values); };
  return Close(pass, MayInvolve(pass, node) && (!twin || MayInvolve(pass, twin)) &&
                         UnlessHookFails(*this, pass, replace));
}

bool Session::Merge(const Knob& pass, NodeId node, NodeId twin) {
  return ReplaceNode(pass, node, twin);
}

bool Session::Erase(const Knob& pass, NodeId node) { return ReplaceNode(pass, node, {}); }

void Session::TakeBack(const Checkpoint& checkpoint, TakenBack why) {
  graph_.RollBack(checkpoint.mark);
  graph_.Commit();
  const NodeId first_gone(checkpoint.mark.nodes);
  absl::erase_if(built_once_,
                 [first_gone](const auto& entry) { return entry.first >= first_gone; });
  refusals_.erase(refusals_.lower_bound({first_gone, 0}), refusals_.end());
  if (history_.size() > checkpoint.rewrites) TakeBackWatched(checkpoint.rewrites, why);
}

RewriteReport Session::Report() const {
  std::vector<RewriteReport::RuleCount> counts;  // By Knob::order.
  const auto count_of = [&counts](const Knob* rule) -> auto& {
    if (counts.size() <= rule->order) counts.resize(2 * rule->order + 1);
    counts[rule->order].rule = rule;
    return counts[rule->order];
  };
  for (const Knob* rule : history_) ++count_of(rule).rewrites;
  for (const auto& [key, refusal] : refusals_) {
    if (graph_.node(key.first).erased) continue;
    RewriteReport::RuleCount& count = count_of(refusal.rule);
    if (count.refusals++ == 0)
      count.first_refusal = Cat(graph_.Describe(key.first), ": ", refusal.reason);
  }
  std::erase_if(counts,
                [](const RewriteReport::RuleCount& count) { return count.rule == nullptr; });
  return {std::ssize(history_), std::move(counts), at_limit()};
}

}  // namespace graft
