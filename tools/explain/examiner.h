// Tries a rule at one node with the engine's own binder and replacer, leaves the graph as it was,
// and tells how near the attempt came.
#pragma once

#include <compare>
#include <memory>
#include <optional>
#include <vector>

#include "engine/run/replacer.h"
#include "engine/run/work_budget.h"
#include "tools/explain/reasons.h"

namespace graft::explain {

struct AttemptProgress {
  // Each clause of a rule has a stage between kPattern and kReplacement.
  enum Stage : int {
    kRemoved = -2,    // The node was gone before the rule ran.
    kOtherRoot = -1,  // It is not of the rule's operator.
    kPattern = 0,
    kReplacement = 1 << 20,
    kPrevented,  // All is well with the rule, but the run went another way.
    kFires,
  };
  int stage = kOtherRoot;
  int fit = 0;  // It rises with each node matched, and falls with each fault.

  auto operator<=>(const AttemptProgress&) const = default;
};

// One rule at one root. If it fires, only `rule`, `root` and `matched` are filled in.
struct Attempt : Diagnosis {
  AttemptProgress progress;

  bool fires() const { return progress.stage == AttemptProgress::kFires; }
  bool has_other_root() const { return !stand_ins.empty() && stand_ins[0] == root.node; }
};

struct ExamineOptions {
  bool any_root = false;   // A node of another operator gets words too.
  bool with_edits = true;  // The graph may have extra, missing and different nodes.
};

class MissingAssumptions;

class Examiner final : private Probe {
 public:
  Examiner(Graph& graph, const RewriteOptions& options);
  ~Examiner() override;

  // Returns the attempt that gets furthest, of the first rule that gets so far.
  Attempt Examine(std::span<const Rule* const> rules, NodeId root, ExamineOptions options = {});
  // Returns the miss at a node of another operator, if all the rest of the pattern lies beneath it,
  // and otherwise an attempt without a rule.
  Attempt ExamineAsOtherRoot(const Rule& rule, NodeId root);
  // Returns whether the rule would fire at `root`.
  bool Fires(const Rule& rule, NodeId root);

 private:
  struct Overlooked {
    Fault fault;
    size_t open_choices;
  };

  void Try(const Rule& rule, NodeId root);
  void Fit(const Rule& rule, NodeId root, std::optional<Alignment> alignment);
  Attempt TakeBest(NodeId root);
  void SuggestAssumptions(Attempt& attempt, NodeId root);
  int VersionFor(const Rule& rule, NodeId root) const;
  void Search(const Rule& rule, NodeId root, absl::FunctionRef<bool()> accept);
  bool Accept();
  bool Missed(const Mismatch& mismatch) override;
  void Backtracked(size_t open_choices) override;
  int StageOf(const Mismatch& mismatch) const;
  void OfferFaults();
  void Offer(AttemptProgress progress, absl::FunctionRef<Diagnosis(const AttemptState&)> explain);

  Graph& graph_;
  RewriteOptions options_;
  Facts facts_;
  Frame frame_;
  Builder builder_;
  Binder binder_;
  Replacer replacer_;
  FactTracer tracer_;
  Aligner aligner_;
  std::unique_ptr<MissingAssumptions> missing_;  // It is made when first needed.
  WorkBudget work_;

  const Rule* rule_ = nullptr;
  int version_ = 0;
  Graph::Mark start_ = {};
  ExamineOptions asked_;
  bool declined_ = false;  // The replacer has told why it did not replace this match.
  // The stage of the furthest mismatch in a pattern, and whether that pattern is now being fitted.
  std::optional<int> pattern_stage_;
  bool fitting_ = false;
  std::vector<Overlooked> overlooked_;
  std::optional<Alignment> alignment_;  // Set if the pattern that is being fitted is a changed one.
  std::optional<Attempt> best_;
};

}  // namespace graft::explain
