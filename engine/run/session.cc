#include "engine/run/session.h"

#include "engine/ir/origins.h"
#include "engine/run/hook_guard.h"

namespace graft {

Session::Session(Graph& graph, const RewriteOptions& options)
    : graph_(graph),
      options_(options),
      facts_(graph, options.assumed),
      builder_(facts_),
      binder_(facts_, frame_, &builder_),
      shortcuts_(facts_, builder_),
      replacer_(facts_, builder_),
      work_(graph, facts_.budget()),
      limit_(options.max_rewrites),
      watched_(!options.observers.empty() || options.profile != nullptr ||
               options.origins != nullptr) {
  if (options.origins != nullptr) options.origins->Start(graph);
  if (options.gate != nullptr) AddGate(options.gate);
}

void Session::Open(RegionId region, uint32_t level) {
  start_ = graph_.Begin();
  work_.Begin();
  builder_.Start(region, level);
  replacer_.Start();
  involved_.clear();
}

bool Session::Close(const Transform& transform, bool fired) {
  work_.End();
  if (growth_) {
    over_growth_ = fired ? growth_->Enter(transform, start_, erased()) : absl::OkStatus();
    fired = fired && over_growth_.ok();
  }
  if (watched_) fired = CloseWatched(transform, fired);
  if (!fired) graph_.RollBack(start_);
  graph_.Commit();
  if (!fired) {
    if (!over_growth_.ok()) growth_->Withdraw();
    return false;
  }
  history_.push_back(&transform);
  if (facts_.budget().bytes_spent() > 0) CountComputed();
  for (uint32_t node = start_.nodes; node < graph_.node_limit(); ++node) {
    if (transform.rule.once) built_once_.insert({NodeId(node), &transform});
    if (!gates_.empty()) involved_.emplace_back(node);
  }
  if (!gates_.empty()) involved_.insert(involved_.end(), erased().begin(), erased().end());
  for (RewriteGate* gate : gates_) gate->Rewrote(involved_);
  return true;
}

// What a condition allocates on the way does not count: a list of a value's many users is no sign
// of a runaway.
void Session::CountComputed() {
  for (ValueId value(start_.values); value.index < graph_.value_limit(); ++value.index) {
    const Tensor* constant = graph_.constant(value);
    if (constant != nullptr && !graph_.value(value).erased)
      bytes_computed_ += std::ssize(constant->bytes());
  }
}

bool Session::ClosePass(const Transform& pass, NodeId node, bool fired) {
  if (Close(pass, fired)) return true;
  if (!over_growth_.ok()) TellMiss(pass, node, over_growth_);
  return false;
}

void Session::TellMiss(const Transform& transform, NodeId node, const absl::Status& refusal) {
  if (!refusal.ok())
    refusals_[{node, transform.order}] = {&transform, std::string(refusal.message())};
  for (Observer* observer : options_.observers) observer->Missed(*this, transform, node, refusal);
}

absl::Status Session::Evaluate(absl::FunctionRef<void()> work) {
  work_.Begin();
  work();
  work_.End();
  return work_.Refusal();
}

bool Session::MayInvolve(const Transform& transform, NodeId node) {
  if (transform.rule.once && built_once_.contains({node, &transform})) return false;
  if (watched_ || !gates_.empty()) involved_.push_back(node);
  return Allows(node);
}

bool Session::MayInvolve(const Transform& transform, std::span<const NodeId> nodes) {
  return std::ranges::all_of(nodes, [&](NodeId node) { return MayInvolve(transform, node); });
}

bool Session::Allows(NodeId node) const {
  return std::ranges::all_of(gates_, [node](const RewriteGate* o) { return o->Allows(node); });
}

bool Session::MayInvolve(const Transform& transform, const std::vector<Matched>& matched) {
  matched_ = true;
  involved_.clear();
  if (transform.rule.once || !gates_.empty()) {
    return std::ranges::all_of(matched,
                               [&](const Matched& m) { return MayInvolve(transform, m.node); });
  }
  for (size_t i = 0; watched_ && i < matched.size(); ++i) involved_.push_back(matched[i].node);
  return true;
}

bool Session::Attempt(const Transform& transform, NodeId root, const Shortcut* shortcut) {
  if (shortcut == nullptr || graph_.has_quantization()) return Search(transform, root);
  const ShortcutRunner::Outcome outcome = shortcuts_.Match(*shortcut, root);
  if (outcome == ShortcutRunner::kNoMatch) return false;
  if (outcome == ShortcutRunner::kMatch) {
    Open(graph_.node(root).region, graph_.node(root).level);
    const std::vector<Matched>& matched = shortcuts_.matched();
    const bool fired = UnlessHookFails(*this, transform, [&] {
      const ValueId after =
          MayInvolve(transform, matched) ? shortcuts_.Build(*shortcut) : ValueId();
      return after && replacer_.ReplaceRoot(matched, after);
    });
    if (Close(transform, fired)) return true;
    if (stop_) return false;
  }
  return Search(transform, root);
}

bool Session::Search(const Transform& transform, NodeId root) {
  const RegionId region = graph_.node(root).region;
  const int version =
      graph_.VersionOf(transform.target != nullptr ? *transform.target : graph_.dialect(), region);
  Open(region, graph_.node(root).level);
  // Every match involves the root, and a wide node can have very many.
  const bool is_barred = (transform.rule.once || !gates_.empty()) && !MayInvolve(transform, root);
  const bool fired = !is_barred && UnlessHookFails(*this, transform, [&] {
    return binder_.Search(transform.rule, root, version, [&] {
      return MayInvolve(transform, binder_.matched()) &&
             replacer_.Replace(transform.rule, binder_.matched(), frame_, version);
    });
  });
  if (Close(transform, fired)) return true;
  if (stop_) return false;

  absl::Status refusal = replacer_.refusal();
  refusal.Update(builder_.refusal());
  if (facts_.budget().exhausted()) refusal = work_.Refusal();
  TellMiss(transform, root, over_growth_.ok() ? refusal : over_growth_);
  return false;
}

bool Session::Change(const Transform& pass, RegionId region, absl::FunctionRef<bool(Builder&)> edit,
                     std::span<const NodeId> involved) {
  if (at_limit()) return false;
  Open(region, 0);
  if (growth_) growth_->Doubt();
  return ClosePass(
      pass, involved.empty() ? graph_.region(region).exit : involved[0],
      MayInvolve(pass, involved) && UnlessHookFails(*this, pass, [&] { return edit(builder_); }));
}

bool Session::Replace(const Transform& pass, std::span<const NodeId> nodes,
                      absl::FunctionRef<std::vector<Swap>()> make) {
  if (at_limit()) return false;
  Open(graph_.node(nodes[0]).region, graph_.node(nodes[0]).level);
  const auto replace = [&] { return replacer_.ReplaceValues(nodes[0], make()); };
  return ClosePass(pass, nodes[0],
                   MayInvolve(pass, nodes) && UnlessHookFails(*this, pass, replace));
}

bool Session::ReplaceNode(const Transform& pass, NodeId node, NodeId twin) {
  if (at_limit()) return false;
  std::vector<ValueId> values;
  for (uint32_t i = 0; twin && i < graph_.node(twin).num_outputs; ++i)
    values.push_back(graph_.output(twin, i));
  Open(graph_.node(node).region, graph_.node(node).level);
  const auto replace = [&] { return replacer_.ReplaceNode(node, values); };
  return ClosePass(pass, node,
                   MayInvolve(pass, node) && (!twin || MayInvolve(pass, twin)) &&
                       UnlessHookFails(*this, pass, replace));
}

bool Session::Merge(const Transform& pass, NodeId node, NodeId twin) {
  return ReplaceNode(pass, node, twin);
}

bool Session::Erase(const Transform& pass, NodeId node) { return ReplaceNode(pass, node, {}); }

void Session::TakeBack(const Checkpoint& checkpoint, TakenBack why) {
  graph_.RollBack(checkpoint.mark);
  graph_.Commit();
  if (growth_) growth_->Recount();
  const NodeId first_gone(checkpoint.mark.nodes);
  absl::erase_if(built_once_,
                 [first_gone](const auto& entry) { return entry.first >= first_gone; });
  refusals_.erase(refusals_.lower_bound({first_gone, 0}), refusals_.end());
  if (history_.size() > checkpoint.rewrites) TakeBackWatched(checkpoint.rewrites, why);
}

RewriteReport Session::Report() const {
  std::vector<RewriteReport::RuleCount> counts;  // By Transform::order.
  const auto count_of = [&counts](const Transform* rule) -> auto& {
    if (counts.size() <= rule->order) counts.resize(2 * rule->order + 1);
    counts[rule->order].rule = rule;
    return counts[rule->order];
  };
  for (const Transform* rule : history_) ++count_of(rule).rewrites;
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
