// Runs a plan while noting what happens to some of its rules, and then undoes the run one rewrite
// at a time, so that each graph on the way can be looked at without disturbing the run.
#pragma once

#include <vector>

#include "debug/why/examiner.h"
#include "engine/observer.h"

namespace graft::why {

// The node as it was read that this one stands for, or else the node itself.
inline NodeId LineageOf(const Graph& graph, NodeId node) {
  return graph.node(node).source ? graph.node(node).source : node;
}

// An attempt, with the lineages of its root and of all that it reached.
struct Sighting : Attempt {
  NodeId lineage;
  std::vector<NodeId> reached;
};
Sighting SightingOf(const Graph& graph, Attempt attempt, int64_t rewrites);

class Replay final : private Observer {
 public:
  struct Step {
    const Knob* knob;
    bool in_phase;  // It was made during a phase that has one of the watched knobs.
    Graph::Mark after;
    std::vector<NodeId> matched, built, erased;
    int growth = 0;  // In nodes of the operators that its phase wants fewer of.
    Sighting own;    // For a watched knob: what to report if it is taken back.
  };

  // `watched` are rules and passes. The examiner may be null if there are none.
  Replay(Graph& graph, std::vector<const Knob*> watched, Examiner* examiner);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  // Restores the graph.
  ~Replay() override;

  absl::StatusOr<RewriteReport> Run(const Plan& plan, RewriteOptions options);
  // Leaves only so many of the rewrites.
  void RollBackTo(size_t rewrites);

  bool Watches(const Knob* knob) const { return std::ranges::count(watched_, knob) > 0; }
  // The rewrites that the run kept.
  const std::vector<Step>& steps() const { return steps_; }
  // How many came before the first phase that has a watched knob, and before the last one's end.
  size_t first_chance() const { return first_chance_; }
  size_t last_chance() const { return last_chance_; }
  // The watched rules' rewrites that were taken back, and their misses on graphs that were.
  std::vector<Sighting> TakeUndone();

 private:
  void PhaseBegins(Session& session, const Plan::Phase& phase) override;
  void PhaseEnds(Session& session, const Plan::Phase& phase) override;
  void Rewrote(Session& session, const RewriteEvent& event) override;
  void Missed(Session& session, const Knob& rule, NodeId root,
              const absl::Status& refusal) override;
  void TookBack(Session& session, size_t kept, TakenBack why) override;

  bool HasWatched(const Plan::Phase& phase) const;
  std::span<const OpDef* const> Costly() const;
  void ExplainTakenBack(std::span<Step> steps, TakenBack why);

  Graph& graph_;
  std::vector<const Knob*> watched_;
  Examiner* examiner_;
  Graph::Mark start_;
  std::vector<const Plan::Phase*> open_;
  int open_with_watched_ = 0;
  std::vector<Step> steps_;
  size_t first_chance_ = SIZE_MAX;
  size_t last_chance_ = 0;
  std::vector<Sighting> tentative_;  // Misses in cost-guarded phases.
  std::vector<Sighting> undone_;
};

}  // namespace graft::why
