#include "engine/run/fixpoint.h"

#include <bit>
#include <map>

#include "engine/analysis/use_index.h"
#include "engine/base/shuffle.h"
#include "engine/match/labeler.h"
#include "engine/program/registry.h"

namespace graft {
namespace {

constexpr int kPlainSweeps = 4;

class Fixpoint final : private GraphListener {
 public:
  Fixpoint(Session& session, const Plan::Phase& phase, RunawayGuard& guard, bool follows_up)
      : session_(session),
        graph_(session.graph()),
        phase_(phase),
        guard_(guard),
        labeler_(*phase.automaton, graph_) {
    graph_.AddListener(this);
    for (const Pass* pass : phase.passes) {
      if (follows_up && pass->hook->follow_up) follow_ups_.push_back(pass);
    }
    SetSifting(Binder::Sifting::kThrifty);
  }
  ~Fixpoint() override {
    graph_.RemoveListener(this);
    SetSifting(Binder::Sifting::kExact);
  }

  absl::Status Run() {
    GRAFT_TRY(session_.options().shuffle ? VisitShuffled() : VisitInOrder());
    // A condition can come true with no change of state nearby: a use goes, or a range tightens.
    for (int sweep = 0; !session_.at_limit(); ++sweep) {
      const size_t rewrites = session_.history().size();
      // If each rewrite enables one at an earlier node, a sweep forwards makes only one of them.
      GRAFT_TRY(RetryMisses(/*backwards=*/sweep >= kPlainSweeps && sweep % 2 == 0));
      GRAFT_TRY(VisitPostponed());
      if (session_.history().size() == rewrites) break;
    }
    return absl::OkStatus();
  }

 private:
  // A node that the automaton let through, but at which no rule fired.
  struct Miss {
    NodeId node;
    size_t rewrites;  // How many there had been by then.
  };

  void SetSifting(Binder::Sifting sifting) {
    session_.binder().Refresh();
    if (!session_.options().unfiltered) session_.binder().set_sifting(sifting);
  }

  void OperandChanged(NodeId user, ValueId /*before*/, ValueId /*after*/) override {
    changed_.push_back(user);
  }
  void Truncated() override { changed_.clear(); }

  absl::Status VisitInOrder() {
    const uint32_t limit = graph_.node_limit();
    for (NodeId node(0); node.index < limit && !session_.at_limit(); ++node.index) {
      if (session_.options().unfiltered) {
        if (Visit(node)) GRAFT_TRY(Drain());
        continue;
      }
      node = labeler_.NextWithCandidates(node, limit);
      if (!node) break;
      if (TryRules(node, labeler_.candidates())) GRAFT_TRY(Drain());
    }
    return absl::OkStatus();
  }

  absl::Status VisitShuffled() {
    for (const NodeId node : ShuffledNodes(graph_.node_limit(), *session_.options().shuffle)) {
      if (Visit(node)) GRAFT_TRY(Drain());
    }
    return absl::OkStatus();
  }

  absl::Status RetryMisses(bool backwards) {
    const bool are_in_doubt = session_.binder().Refresh();
    std::vector<Miss> misses = std::exchange(misses_, {});
    std::ranges::sort(misses, [backwards](Miss a, Miss b) {
      return a.node != b.node ? (a.node < b.node) != backwards : a.rewrites > b.rewrites;
    });
    for (size_t i = 0; i < misses.size(); ++i) {
      if (i > 0 && misses[i].node == misses[i - 1].node) continue;
      if (misses[i].rewrites == session_.history().size() && !are_in_doubt) {
        misses_.push_back(misses[i]);
      } else if (Visit(misses[i].node)) {
        GRAFT_TRY(Drain());
      }
    }
    return absl::OkStatus();
  }

  // Once a rewrite has built a wide node, such nodes and their users wait until the narrower ones
  // are done. Nested nodes are then merged in pairs of like width, and not one by one into an ever
  // wider one. Returns whether this node has to wait.
  bool Postpone(NodeId node) {
    uint32_t width = graph_.node(node).num_operands;
    for (const ValueId operand : graph_.operands(node)) {
      if (const NodeId producer = operand ? graph_.value(operand).producer : NodeId())
        width = std::max(width, graph_.node(producer).num_operands);
    }
    if (width <= allowed_width_) return false;
    postponed_[std::bit_ceil(width)].push_back(node);
    return true;
  }

  absl::Status VisitPostponed() {
    while (!postponed_.empty()) {
      auto narrowest = postponed_.extract(postponed_.begin());
      allowed_width_ = narrowest.key();
      std::vector<NodeId>& nodes = narrowest.mapped();
      std::ranges::sort(nodes);
      nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
      for (const NodeId node : nodes) {
        if (Visit(node)) GRAFT_TRY(Drain());
      }
    }
    allowed_width_ = kFewUses;
    return absl::OkStatus();
  }

  // Returns whether a pass made a rewrite at the node.
  bool FollowUp(NodeId node) {
    if (graph_.node(node).erased || graph_.IsExit(node)) return false;
    const uint32_t first_new = graph_.node_limit();
    const bool fired = std::ranges::any_of(follow_ups_, [&](const Pass* pass) {
      return pass->hook->follow_up(session_, *pass, node);
    });
    if (fired) Revisit(node, first_new);
    return fired;
  }

  // Returns whether a rule fired.
  bool Visit(NodeId node) {
    if (graph_.node(node).erased || graph_.IsExit(node) || session_.at_limit()) return false;
    const std::span<const uint32_t> candidates = labeler_.Candidates(node);
    return (!candidates.empty() || session_.options().unfiltered) && TryRules(node, candidates);
  }

  // Most nodes never get here, and should not pay for its frame.
  [[gnu::noinline]] bool TryRules(NodeId node, std::span<const uint32_t> candidates) {
    if (has_built_wide_ && Postpone(node)) return false;
    const bool unfiltered = session_.options().unfiltered;
    const size_t count = unfiltered ? phase_.rules.size() : candidates.size();
    const uint32_t first_new = graph_.node_limit();
    for (size_t i = 0; i < count; ++i) {
      const uint32_t rule = unfiltered ? i : candidates[i];
      phase_.automaton->footprints().Prefetch(rule);
      if (!session_.Try(*phase_.rules[rule], node)) continue;
      Revisit(node, first_new);
      return true;
    }
    misses_.push_back({node, session_.history().size()});
    return false;
  }

  // Queues what the rewrite at `root` may have given a match. Nodes that have no state yet are
  // still to be visited anyway.
  void Revisit(NodeId root, uint32_t first_new) {
    for (const NodeId node : graph_.AllNodeIds(first_new)) {
      has_built_wide_ |= IsWide(graph_, node);
      Enqueue(node);
    }
    Enqueue(root);
    while (!changed_.empty()) {
      const NodeId node = changed_.back();
      changed_.pop_back();
      if (graph_.node(node).erased || !labeler_.IsLabeled(node)) continue;
      Retry(node);
      if (!labeler_.Relabel(node)) continue;
      for (const ValueId output : graph_.outputs(node)) {
        for (const NodeId user : graph_.users(output)) changed_.push_back(user);
      }
    }
    // A value that is left with one use may now be the inner node of its user's pattern.
    for (const ValueId value : session_.loosened()) {
      const UseId use = graph_.value(value).first_use;
      if (use && !graph_.use(use).next && labeler_.IsLabeled(graph_.use(use).user))
        Retry(graph_.use(use).user);
    }
  }

  // A wide node waits with the misses, or it would be tried again for each operand that changes.
  void Retry(NodeId node) {
    if (!IsWide(graph_, node)) return Enqueue(node);
    misses_.push_back({node, session_.history().size() - 1});
  }

  void Enqueue(NodeId node) {
    if (graph_.node(node).erased) return;
    if (node.index >= queued_.size()) queued_.resize(graph_.node_limit() * 5 / 4 + 1);
    if (!queued_[node.index]) queue_.push_back(node);
    queued_[node.index] = true;
  }

  absl::Status Drain() {
    GRAFT_TRY(guard_.Check());
    for (size_t next = 0; next < queue_.size(); ++next) {
      const NodeId node = queue_[next];
      queued_[node.index] = false;
      if (Visit(node) || (!follow_ups_.empty() && FollowUp(node))) GRAFT_TRY(guard_.Check());
    }
    queue_.clear();
    return absl::OkStatus();
  }

  Session& session_;
  Graph& graph_;
  const Plan::Phase& phase_;
  RunawayGuard& guard_;
  Labeler labeler_;
  std::vector<NodeId> queue_;
  std::vector<uint8_t> queued_;
  std::vector<NodeId> changed_;
  std::vector<Miss> misses_;
  bool has_built_wide_ = false;
  uint32_t allowed_width_ = kFewUses;
  std::map<uint32_t, std::vector<NodeId>> postponed_;  // By the width that they wait for.
  std::vector<const Pass*> follow_ups_;
};

}  // namespace

absl::Status RunToFixpoint(Session& session, const Plan::Phase& phase, RunawayGuard& guard,
                           bool follows_up) {
  if (session.IsSettled(*phase.automaton)) return absl::OkStatus();
  GRAFT_TRY(Fixpoint(session, phase, guard, follows_up).Run());
  session.NoteSettled(*phase.automaton);
  return absl::OkStatus();
}

}  // namespace graft
