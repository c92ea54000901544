// The state of one run, and its smallest step: one rewrite, by a rule or by a pass.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "engine/binder.h"
#include "engine/growth.h"
#include "engine/observer.h"
#include "engine/replacer.h"
#include "engine/rewriter.h"
#include "engine/shortcut.h"
#include "engine/work_budget.h"

namespace graft {

// Follows which nodes each rewrite involves, and can keep rewrites away from some.
class Overseer {
 public:
  virtual ~Overseer() = default;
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
  bool Try(const Knob& rule, NodeId root, const Shortcut* shortcut = nullptr) {
    return watched_ ? TryWatched(rule, root, shortcut) : Attempt(rule, root, shortcut);
  }
  // Gives the uses of `node` to `twin`, which has the same results.
  bool Merge(const Knob& pass, NodeId node, NodeId twin);
  // Erases a node that nothing uses, and what that leaves unused.
  bool Erase(const Knob& pass, NodeId node);
  // Replaces results in the region of the first of `nodes`, which are all that it involves.
  // `make` adds the new values. If that first node has effects, the new nodes must have them too.
  bool Replace(const Knob& pass, std::span<const NodeId> nodes,
               absl::FunctionRef<std::vector<Swap>()> make);
  // Any other change to `region`, which `edit` makes with the help of the builder.
  bool Change(const Knob& pass, RegionId region, absl::FunctionRef<bool(Builder&)> edit,
              std::span<const NodeId> involved = {});

  // Lets a pass evaluate something ahead of a rewrite, within the budgets of one attempt and of the
  // run. Fails if `work` exhausted them.
  absl::Status Evaluate(absl::FunctionRef<void()> work);
  // Tells observers that the knob did not fire at `node`, and reports `refusal` unless it is OK.
  void TellMiss(const Knob& knob, NodeId node, const absl::Status& refusal);

  // From now on, refuses those rewrites by these knobs that would grow the file too much.
  void LimitGrowth(std::span<const Knob* const> knobs) { growth_.emplace(graph_, knobs); }
  // Raises that limit, if there is one, for a pass that frees as much in some other way. Negative
  // `bytes` lower it again.
  void AllowGrowth(int64_t bytes) {
    if (growth_) growth_->Allow(bytes);
  }

  // Gives a pass its turn.
  void RunPass(const Knob& pass);

  // Ends the run, and makes Rewrite return `status` if that is an error. The first call counts. A
  // rewrite that is still being made is dropped; all others stay, also those that a cost guard
  // had yet to judge. For the run's own thread only.
  void Stop(absl::Status status = absl::OkStatus());
  // What Stop was given, if it has been called.
  const std::optional<absl::Status>& stopped() const { return stop_; }

  // Whether every overseer lets a rewrite involve the node.
  bool Allows(NodeId node) const;

  // After a rewrite by a rule: the nodes that it erased.
  const std::vector<NodeId>& erased() const { return replacer_.erased(); }

  // Likewise: the values that they used, and that stay.
  const std::vector<ValueId>& loosened() const { return replacer_.loosened(); }

  // The knob of each rewrite that has been kept.
  const std::vector<const Knob*>& history() const { return history_; }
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
  void AddOverseer(Overseer* overseer) { overseers_.push_back(overseer); }
  void RemoveOverseer() { overseers_.pop_back(); }

  RewriteReport Report() const;

 private:
  bool Attempt(const Knob& rule, NodeId root, const Shortcut* shortcut);
  bool Search(const Knob& rule, NodeId root);
  bool MayInvolve(const Knob& knob, const std::vector<Matched>& matched);
  void Open(RegionId region, uint32_t rank);
  bool Close(const Knob& knob, bool fired);
  bool ClosePass(const Knob& pass, NodeId node, bool fired);
  void CountComputed();
  bool MayInvolve(const Knob& knob, NodeId node);
  bool MayInvolve(const Knob& knob, std::span<const NodeId> nodes);
  bool ReplaceNode(const Knob& pass, NodeId node, NodeId twin);

  // session_watch.cc.
  bool TryWatched(const Knob& rule, NodeId root, const Shortcut* shortcut);
  bool CloseWatched(const Knob& knob, bool fired);
  void Announce(const Knob& knob);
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
  std::vector<NodeId> involved_;  // In it, if anyone oversees or watches.
  std::vector<Overseer*> overseers_;

  std::vector<const Knob*> history_;
  int64_t bytes_computed_ = 0;
  absl::flat_hash_set<std::pair<NodeId, const Knob*>> built_once_;
  struct Refusal {
    const Knob* rule;
    std::string reason;
  };
  std::map<std::pair<NodeId, int>, Refusal> refusals_;  // By node and Knob::order.
};

}  // namespace graft
