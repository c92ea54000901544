// The state of one run, and its smallest step: one rewrite, by a rule or by a pass.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "engine/match/binder.h"
#include "engine/run/growth.h"
#include "engine/run/observer.h"
#include "engine/run/replacer.h"
#include "engine/run/rewriter.h"
#include "engine/run/shortcut.h"
#include "engine/run/work_budget.h"

namespace graft {

// Follows which nodes each rewrite involves, and can keep rewrites away from some.
class RewriteGate {
 public:
  virtual ~RewriteGate() = default;
  virtual bool Allows(NodeId node) const = 0;
  // The nodes that a rewrite matched, built or erased.
  virtual void Rewrote(std::span<const NodeId> nodes) = 0;
};

class Session {
 public:
  Session(Graph& graph, const RewriteOptions& options);

  Graph& graph() { return graph_; }
  Facts& facts() { return facts_; }
  const RewriteOptions& options() const { return options_; }

  // Each of these is a transaction, and tells whether it rewrote the graph. If not, the graph is
  // as it was.
  bool Try(const Transform& rule, NodeId root, const Shortcut* shortcut = nullptr) {
    return watched_ ? TryWatched(rule, root, shortcut) : Attempt(rule, root, shortcut);
  }
  // Gives the uses of `node` to `twin`, which has the same results.
  bool Merge(const Transform& pass, NodeId node, NodeId twin);
  // Erases a node that nothing uses, and what that leaves unused.
  bool Erase(const Transform& pass, NodeId node);
  // Replaces results in the region of the first of `nodes`, which are all that it involves.
  // `make` adds the new values. If that first node has effects, the new nodes must have them too.
  bool Replace(const Transform& pass, std::span<const NodeId> nodes,
               absl::FunctionRef<std::vector<Swap>()> make);
  // Any other change to `region`, which `edit` makes with the help of the builder.
  bool Change(const Transform& pass, RegionId region, absl::FunctionRef<bool(Builder&)> edit,
              std::span<const NodeId> involved = {});

  // Lets a pass evaluate something ahead of a rewrite, within the budgets of one attempt and of the
  // run. Fails if `work` exhausted them.
  absl::Status Evaluate(absl::FunctionRef<void()> work);
  // Tells observers that the transform did not fire at `node`, and reports `refusal` unless it is
  // OK.
  void TellMiss(const Transform& transform, NodeId node, const absl::Status& refusal);

  // From now on, refuses those rewrites by these transforms that would grow the file too much.
  void LimitGrowth(std::span<const Transform* const> transforms) {
    growth_.emplace(graph_, transforms);
  }
  // Raises that limit, if there is one, for a pass that frees as much in some other way. Negative
  // `bytes` lower it again.
  void AllowGrowth(int64_t bytes) {
    if (growth_) growth_->Allow(bytes);
  }

  // Gives a pass its turn.
  void RunPass(const Transform& pass);

  // Ends the run, and makes Rewrite return `status` if that is an error. The first call counts. A
  // rewrite that is still being made is dropped; all others stay, also those that a cost guard
  // had yet to judge. For the run's own thread only.
  void Stop(absl::Status status = absl::OkStatus());
  // What Stop was given, if it has been called.
  const std::optional<absl::Status>& stopped() const { return stop_; }

  // Whether every gate lets a rewrite involve the node.
  bool Allows(NodeId node) const;

  // After a rewrite by a rule: the nodes that it erased.
  const std::vector<NodeId>& erased() const { return replacer_.erased(); }

  // Likewise: the values that they used, and that stay.
  const std::vector<ValueId>& loosened() const { return replacer_.loosened(); }

  // The transform of each rewrite that has been kept.
  const std::vector<const Transform*>& history() const { return history_; }
  // Whether there are to be no more: there are max_rewrites, or the run has been stopped.
  bool at_limit() const { return history_.size() >= limit_; }
  // The bytes of the constants that rules computed for those rewrites.
  int64_t bytes_computed() const { return bytes_computed_; }

  // A run of rewrites that can be taken back as a whole. Begin is ended by Keep or TakeBack.
  struct Checkpoint {
    Graph::Mark mark;
    size_t rewrites;
  };
  Checkpoint Begin() { return {graph_.Begin(), history_.size()}; }
  void Keep() { graph_.Commit(); }
  void TakeBack(const Checkpoint& checkpoint, TakenBack why);

  // The last added is the first removed.
  void AddGate(RewriteGate* gate) { gates_.push_back(gate); }
  void RemoveGate() { gates_.pop_back(); }

  RewriteReport Report() const;

 private:
  bool Attempt(const Transform& rule, NodeId root, const Shortcut* shortcut);
  bool Search(const Transform& rule, NodeId root);
  bool MayInvolve(const Transform& transform, const std::vector<Matched>& matched);
  void Open(RegionId region, uint32_t level);
  bool Close(const Transform& transform, bool fired);
  bool ClosePass(const Transform& pass, NodeId node, bool fired);
  void CountComputed();
  bool MayInvolve(const Transform& transform, NodeId node);
  bool MayInvolve(const Transform& transform, std::span<const NodeId> nodes);
  bool ReplaceNode(const Transform& pass, NodeId node, NodeId twin);

  // session_watch.cc.
  bool TryWatched(const Transform& rule, NodeId root, const Shortcut* shortcut);
  bool CloseWatched(const Transform& transform, bool fired);
  void Announce(const Transform& transform);
  void TakeBackWatched(size_t kept, TakenBack why);

  Graph& graph_;
  RewriteOptions options_;
  Facts facts_;
  Frame frame_;
  Builder builder_;
  Binder binder_;
  ShortcutRunner shortcuts_;
  Replacer replacer_;
  WorkBudget work_;
  std::optional<GrowthAccount> growth_;
  absl::Status over_growth_;  // Why the account refused the last transaction, if it did.

  size_t limit_;
  bool watched_;  // By an observer, a profile or a log of origins.
  std::optional<absl::Status> stop_;

  bool matched_ = false;          // An attempt has got as far as the replacement.
  Graph::Mark start_ = {};        // Of the open transaction.
  std::vector<NodeId> involved_;  // In it, if there is a gate or a watcher.
  std::vector<RewriteGate*> gates_;

  std::vector<const Transform*> history_;
  int64_t bytes_computed_ = 0;
  absl::flat_hash_set<std::pair<NodeId, const Transform*>> built_once_;
  struct Refusal {
    const Transform* rule;
    std::string reason;
  };
  std::map<std::pair<NodeId, int>, Refusal> refusals_;  // By node and Transform::order.
};

}  // namespace graft
