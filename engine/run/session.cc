#include "engine/run/session.h"

#include "engine/analysis/use_index.h"
#include "engine/run/packing.h"
#include "engine/run/wide_rewrites.h"

namespace graft {
namespace {

bool IsOnce(const Transform& transform) {
  return transform.Is<Rule>() && transform.As<Rule>()->once;
}

// An erased node keeps its operands. So a rule that builds a wide node anew for each of them takes
// memory by the square of its width, and has to be stopped.
bool HasCopiedTooMuch(const Graph& graph, uint32_t first_new) {
  constexpr int64_t kOperandsForFree = 1 << 22;
  constexpr int64_t kOperandsPerValue = 64;
  return graph.use_limit() > kOperandsForFree + kOperandsPerValue * graph.value_limit() &&
         std::ranges::any_of(graph.AllNodeIds(first_new),
                             [&](NodeId node) { return IsWide(graph, node); });
}

}  // namespace

Session::Session(Graph& graph, const RewriteOptions& options)
    : graph_(graph),
      options_(options),
      facts_(graph, options.assumed),
      builder_(facts_),
      work_(graph, facts_.budget()),
      limit_(options.max_rewrites),
      watched_(!options.observers.empty()),
      needs_details_(std::ranges::any_of(options.observers, &Observer::ReadsDetails)),
      replacer_(facts_, builder_),
      binder_(facts_, frame_, &builder_) {
  if (options.unfiltered) binder_.set_sifting(Binder::Sifting::kNone);
  if (options.gate != nullptr) AddGate(options.gate);
}

[[gnu::always_inline]] inline Transaction Session::Open(RegionId region, uint32_t level) {
  start_ = graph_.Here();
  work_.Begin();
  builder_.Start(region, level);
  replacer_.Start();
  involved_.clear();
  return Transaction(graph_);
}

bool Session::Close(Transaction& rewrite, const Transform& transform, bool fired) {
  work_.End();
  veto_ = absl::OkStatus();
  if (fired && is_rehearsing_) return rewrite.Commit(), true;
  for (size_t i = 0; fired && i < gates_.size(); ++i) veto_.Update(gates_[i]->Judge(start_));
  if (fired && transform.Is<Rule>() && HasCopiedTooMuch(graph_, start_.nodes))
    veto_.Update(Invalid("the run has built too many nodes with very many operands"));
  const bool is_entered = fired && veto_.ok() && growth_;
  if (is_entered) veto_ = growth_->Enter(transform, start_, erased());
  if (!fired || !veto_.ok() || (watched_ && stop_)) {
    rewrite.RollBack();
    if (is_entered && !veto_.ok()) growth_->Withdraw();
    return false;
  }
  if (watched_) Announce(transform);  // The commit frees the constants that the rewrite erased.
  rewrite.Commit();
  history_.push_back(&transform);
  if (facts_.budget().bytes_spent() > 0) CountComputed();
  if (gates_.empty() && !IsOnce(transform)) return true;
  for (const NodeId node : graph_.AllNodeIds(start_.nodes)) {
    if (IsOnce(transform)) built_once_.insert({node, &transform});
    if (!gates_.empty()) involved_.push_back(node);
  }
  if (!gates_.empty()) involved_.insert(involved_.end(), erased().begin(), erased().end());
  for (RewriteGate* gate : gates_) gate->Rewrote(involved_);
  return true;
}

// What a condition allocates on the way does not count: a list of a value's many users is no sign
// of a runaway.
void Session::CountComputed() {
  for (const ValueId value : graph_.AllValueIds(start_.values)) {
    const Tensor* constant = graph_.constant(value);
    if (constant != nullptr && !graph_.value(value).erased)
      bytes_computed_ += constant->byte_size();
  }
}

bool Session::ClosePass(Transaction& rewrite, const Pass& pass, NodeId node, bool fired) {
  ++matches_;
  if (Close(rewrite, pass, fired)) return true;
  if (const absl::Status& why = veto_.ok() ? builder_.refusal() : veto_; !why.ok())
    TellMiss(pass, node, why);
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
  if (IsOnce(transform) && built_once_.contains({node, &transform})) return false;
  if (watched_ || !gates_.empty()) involved_.push_back(node);
  return Allows(node);
}

bool Session::MayInvolve(const Transform& transform, std::span<const NodeId> nodes) {
  return std::ranges::all_of(nodes, [&](NodeId node) { return MayInvolve(transform, node); });
}

bool Session::Allows(NodeId node) const {
  return std::ranges::all_of(gates_,
                             [node](const RewriteGate* gate) { return gate->Allows(node); });
}

bool Session::MayInvolve(const Rule& rule, const std::vector<Matched>& matched) {
  matches_ = 1;
  involved_.clear();
  if (rule.once || !gates_.empty()) {
    return std::ranges::all_of(matched, [&](const Matched& m) { return MayInvolve(rule, m.node); });
  }
  for (size_t i = 0; watched_ && i < matched.size(); ++i) involved_.push_back(matched[i].node);
  return true;
}

bool Session::Attempt(const Rule& rule, NodeId root) {
  last_refusal_ = absl::OkStatus();
  const RegionId region = graph_.node(root).region;
  const int version =
      graph_.VersionOf(rule.target != nullptr ? *rule.target : graph_.dialect(), region);
  Transaction rewrite = Open(region, graph_.node(root).level);
  // Every match involves the root, and a wide node can have very many.
  const bool is_barred = (rule.once || !gates_.empty()) && !MayInvolve(rule, root);
  absl::Status packing;
  const auto replace = [&](const std::vector<Matched>& matched) {
    if (!MayInvolve(rule, matched) || !replacer_.Replace(rule, matched, frame_, version))
      return false;
    const auto is_constant = [this](ValueId value) { return graph_.constant(value) != nullptr; };
    if (std::ranges::any_of(graph_.AllValueIds(start_.values), is_constant)) {
      packing = PackNewConstants(facts_, std::span(frame_).first(rule.frame_size),
                                 ValueId(start_.values));
    }
    return true;
  };
  const auto allows = [this](NodeId node) { return Allows(node); };
  const auto is_wide = [this](const Matched& match) { return IsWide(graph_, match.node); };
  const auto wide = [&] {
    return WideAttempt{rule, version, facts_, builder_, binder_, frame_, allows, replace};
  };
  const bool fired = !is_barred && UnlessHookFails(rule, [&] {
    if (IsWide(graph_, root)) {
      if (const std::optional<bool> spliced = SpliceEverywhere(wide(), root)) return *spliced;
    }
    return binder_.Search(rule, root, version, [&] {
      const std::vector<Matched>& matched = binder_.matched();
      return (std::ranges::any_of(matched, is_wide) && AppendAll(wide(), matched)) ||
             replace(matched);
    });
  });
  if (Close(rewrite, rule, fired && packing.ok())) return true;
  if (!stop_) NoteRefusal(rule, root, packing);
  return false;
}

inline void Session::NoteRefusal(const Rule& rule, NodeId root, const absl::Status& packing) {
  last_refusal_ = veto_;
  last_refusal_.Update(packing);
  if (facts_.budget().exhausted()) last_refusal_.Update(work_.Refusal());
  last_refusal_.Update(replacer_.refusal());
  last_refusal_.Update(builder_.refusal());
  if (!is_rehearsing_ && (watched_ || !last_refusal_.ok())) TellMiss(rule, root, last_refusal_);
}

void Session::NoteSettled(const Automaton& rules) {
  // A gate may have kept rules away, and may be gone by their next turn.
  if (gates_.empty() && !at_limit()) settled_.emplace_back(&rules, history_.size());
}

void Session::Rehearse(absl::FunctionRef<void()> work) {
  const Transaction rehearsal(graph_);
  const bool was_rehearsing = std::exchange(is_rehearsing_, true);
  work();
  is_rehearsing_ = was_rehearsing;
}

bool Session::Change(const Pass& pass, RegionId region, absl::FunctionRef<bool(Builder&)> edit,
                     std::span<const NodeId> involved) {
  if (at_limit()) return false;
  Transaction rewrite = Open(region, 0);
  if (growth_) growth_->Doubt();
  return ClosePass(
      rewrite, pass, involved.empty() ? graph_.region(region).exit : involved[0],
      MayInvolve(pass, involved) && UnlessHookFails(pass, [&] { return edit(builder_); }));
}

bool Session::Replace(const Pass& pass, std::span<const NodeId> nodes,
                      absl::FunctionRef<std::vector<Swap>()> make) {
  if (at_limit()) return false;
  GRAFT_ASSERT(!nodes.empty());
  Transaction rewrite = Open(graph_.node(nodes[0]).region, graph_.node(nodes[0]).level);
  const auto replace = [&] { return replacer_.ReplaceValues(nodes[0], make()); };
  return ClosePass(rewrite, pass, nodes[0],
                   MayInvolve(pass, nodes) && UnlessHookFails(pass, replace));
}

bool Session::ReplaceNode(const Pass& pass, NodeId node, NodeId twin) {
  if (at_limit()) return false;
  const std::vector<ValueId> values =
      twin ? graph_.outputs(twin).ToVector() : std::vector<ValueId>();
  Transaction rewrite = Open(graph_.node(node).region, graph_.node(node).level);
  const auto replace = [&] { return replacer_.ReplaceNode(node, values); };
  return ClosePass(rewrite, pass, node,
                   MayInvolve(pass, node) && (!twin || MayInvolve(pass, twin)) &&
                       UnlessHookFails(pass, replace));
}

bool Session::Merge(const Pass& pass, NodeId node, NodeId twin) {
  return ReplaceNode(pass, node, twin);
}

bool Session::Erase(const Pass& pass, NodeId node) { return ReplaceNode(pass, node, {}); }

void Session::TakeBack(Checkpoint& checkpoint, TakenBack why) {
  checkpoint.transaction.RollBack();
  if (growth_) growth_->Recount();
  const NodeId first_gone(checkpoint.transaction.start().nodes);
  absl::erase_if(built_once_,
                 [first_gone](const auto& entry) { return entry.first >= first_gone; });
  refusals_.erase(refusals_.lower_bound({first_gone, 0}), refusals_.end());
  if (history_.size() == checkpoint.rewrites) return;
  history_.resize(checkpoint.rewrites);
  std::erase_if(settled_, [this](const auto& entry) { return entry.second > history_.size(); });
  for (Observer* observer : options_.observers) observer->TookBack(*this, history_.size(), why);
}

RewriteReport Session::Report() const {
  absl::flat_hash_map<int, RewriteReport::RuleCount> by_order;
  const auto count_of = [&by_order](const Transform* rule) -> auto& {
    RewriteReport::RuleCount& count = by_order[rule->order];
    count.rule = rule;
    return count;
  };
  for (const Transform* rule : history_) ++count_of(rule).rewrites;
  for (const auto& [key, refusal] : refusals_) {
    if (graph_.node(key.first).erased) continue;
    RewriteReport::RuleCount& count = count_of(refusal.rule);
    if (count.refusals++ == 0)
      count.first_refusal = Cat(graph_.Describe(key.first), ": ", refusal.reason);
  }
  std::vector<RewriteReport::RuleCount> counts;
  for (auto& [order, count] : by_order) counts.push_back(std::move(count));
  std::ranges::sort(counts, {},
                    [](const RewriteReport::RuleCount& count) { return count.rule->order; });
  return {std::ssize(history_), std::move(counts), at_limit()};
}

}  // namespace graft
