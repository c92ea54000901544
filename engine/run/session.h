// The state of one run, and its smallest step: one rewrite, by a rule or by a pass.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "engine/base/host_hooks.h"
#include "engine/match/binder.h"
#include "engine/run/growth.h"
#include "engine/run/observer.h"
#include "engine/run/options.h"
#include "engine/run/replacer.h"
#include "engine/run/work_budget.h"

namespace graft {

// A gate steers a run, where an Observer only watches it: it keeps rewrites away from some nodes.
class RewriteGate {
 public:
  virtual ~RewriteGate() = default;
  virtual bool Allows(NodeId node) const = 0;
  // Hears of the nodes that a rewrite matched, built or erased.
  virtual void Rewrote(std::span<const NodeId> nodes) = 0;
  // Fails, saying why, to refuse the rewrite that has just been made from `start` on.
  virtual absl::Status Judge(const Graph::Mark& /*start*/) { return absl::OkStatus(); }
};

class Session {
 public:
  Session(Graph& graph, const RewriteOptions& options);

  Graph& graph() { return graph_; }
  Facts& facts() { return facts_; }
  const RewriteOptions& options() const { return options_; }

  // Each of the next five is a transaction, and returns whether it rewrote the graph. If not, the
  // graph is as it was.
  bool Try(const Rule& rule, NodeId root) {
    return watched_ && !is_rehearsing_ ? TryWatched(rule, root) : Attempt(rule, root);
  }
  // Gives the uses of `node` to `twin`, which has the same results.
  bool Merge(const Pass& pass, NodeId node, NodeId twin);
  // Erases a node that nothing uses, and what that leaves unused.
  bool Erase(const Pass& pass, NodeId node);
  // Replaces results in the region of the first of `nodes`, which are all that it involves.
  // `make` adds the new values. If that first node has effects, the new nodes must have them too.
  bool Replace(const Pass& pass, std::span<const NodeId> nodes,
               absl::FunctionRef<std::vector<Swap>()> make);
  // Makes any other change to `region`, by calling `edit` with the builder.
  bool Change(const Pass& pass, RegionId region, absl::FunctionRef<bool(Builder&)> edit,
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

  // Notes that none of the automaton's rules can fire anywhere.
  void NoteSettled(const Automaton& rules);
  // Returns whether that was noted for the graph as it is now.
  bool IsSettled(const Automaton& rules) const {
    return std::ranges::count(settled_, std::pair(&rules, history_.size())) > 0;
  }
  // The fixed point decides how exact the binder's sieves are.
  Binder& binder() { return binder_; }

  // Gives a pass its turn.
  void RunPass(const Pass& pass);

  // Ends the run, and makes Rewrite return `status` if that is an error. The first call counts. A
  // rewrite that is still being made is dropped; all others stay, also those that a cost guard
  // had yet to judge. For the run's own thread only.
  void Stop(absl::Status status = absl::OkStatus());
  // Returns what Stop was given, if it has been called.
  const std::optional<absl::Status>& stopped() const { return stop_; }

  // Returns whether every gate lets a rewrite involve the node.
  bool Allows(NodeId node) const;

  // Returns the nodes that the last rewrite erased, if a rule made it.
  const std::vector<NodeId>& erased() const { return replacer_.erased(); }
  // Returns the values that those nodes used, and that stay.
  const std::vector<ValueId>& loosened() const { return replacer_.loosened(); }

  // Returns the transform of each rewrite that has been kept.
  const std::vector<const Transform*>& history() const { return history_; }
  // Returns whether the run may make no more rewrites: it has max_rewrites, or has been stopped.
  bool at_limit() const { return history_.size() >= limit_; }
  // Returns the bytes of the constants that rules have computed for their rewrites.
  int64_t bytes_computed() const { return bytes_computed_; }

  // A checkpoint lets the rewrites after it be taken back as a whole. The caller either commits its
  // transaction or calls TakeBack.
  struct Checkpoint {
    Transaction transaction;
    size_t rewrites;
  };
  Checkpoint Begin() { return {Transaction(graph_), history_.size()}; }
  void TakeBack(Checkpoint& checkpoint, TakenBack why);

  // Calls `work`, and takes back the rewrites that it makes. They are not counted, and no observer
  // or gate hears of them. Rehearsals nest.
  void Rehearse(absl::FunctionRef<void()> work);
  // Returns why the last Try was refused, or OK if it fired or its rule did not match.
  const absl::Status& last_refusal() const { return last_refusal_; }

  // The last gate that is added is the first removed.
  void AddGate(RewriteGate* gate) { gates_.push_back(gate); }
  void RemoveGate() {
    GRAFT_ASSERT(!gates_.empty());
    gates_.pop_back();
  }

  RewriteReport Report() const;

 private:
  bool Attempt(const Rule& rule, NodeId root);
  void NoteRefusal(const Rule& rule, NodeId root, const absl::Status& packing);
  bool MayInvolve(const Rule& rule, const std::vector<Matched>& matched);
  Transaction Open(RegionId region, uint32_t level);
  bool Close(Transaction& rewrite, const Transform& transform, bool fired);
  bool ClosePass(Transaction& rewrite, const Pass& pass, NodeId node, bool fired);
  void CountComputed();
  bool MayInvolve(const Transform& transform, NodeId node);
  bool MayInvolve(const Transform& transform, std::span<const NodeId> nodes);
  bool ReplaceNode(const Pass& pass, NodeId node, NodeId twin);

  // Returns `work()`, which is done for `transform`. If a host's hook fails within it, the run is
  // stopped with an error that names both, and the answer is false, so that the caller takes its
  // transaction back.
  template <typename Work>
  bool UnlessHookFails(const Transform& transform, Work work) {
    try {
      return work();
    } catch (const HookFailure& failure) {
      Stop(absl::InternalError(Cat("in `", transform.name, "`: ", failure.what())));
      return false;
    }
  }

  // These tell the observers, in session_watch.cc.
  bool TryWatched(const Rule& rule, NodeId root);
  void Announce(const Transform& transform);

  Graph& graph_;
  RewriteOptions options_;
  Facts facts_;
  Frame frame_;
  Builder builder_;
  WorkBudget work_;
  std::optional<GrowthAccount> growth_;
  absl::Status veto_;  // Why the account or a gate refused the last transaction, if one did.
  absl::Status last_refusal_;
  bool is_rehearsing_ = false;

  size_t limit_;
  bool watched_;        // The run has observers, or has been stopped.
  bool needs_details_;  // Some observer ReadsDetails.
  std::optional<absl::Status> stop_;

  int64_t matches_ = 0;           // See Observer::TryEnds.
  Graph::Mark start_ = {};        // Where the transaction of the current rewrite began.
  std::vector<NodeId> involved_;  // The nodes in that rewrite, if there is a gate or an observer.
  std::vector<RewriteGate*> gates_;
  struct {
    std::vector<NodeId> matched, built, erased;
    std::vector<bool> is_listed;  // By node. It is all false between uses.
  } event_;                       // What a RewriteEvent points into, kept to save allocations.

  std::vector<const Transform*> history_;
  int64_t bytes_computed_ = 0;
  absl::flat_hash_set<std::pair<NodeId, const Transform*>> built_once_;
  struct Refusal {
    const Transform* rule;
    std::string reason;
  };
  std::map<std::pair<NodeId, int>, Refusal> refusals_;  // By node and Transform::order.
  // The rules that are at their fixed point, each with how many rewrites there were by then.
  std::vector<std::pair<const Automaton*, size_t>> settled_;

  Replacer replacer_;
  Binder binder_;
};

}  // namespace graft
