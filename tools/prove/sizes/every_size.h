// Proves a rule for every size at once, where it only moves elements about (docs/prove.md).
//
// Each case is a sketch. The original and the replacement are read at an index that is an unknown,
// and must give the same element of the same leaves, through the same functions.
#pragma once

#include <absl/functional/function_ref.h>

#include "tools/prove/cases/form.h"
#include "tools/prove/sizes/patterns.h"
#include "tools/prove/terms/solver.h"

namespace graft::prove::sizes {

class EverySize {
 public:
  // `like` is a graph on which the rule fires. The cases have its dialect and its versions.
  EverySize(const verify::RuleSummary& summary, const verify::Sample& like,
            absl::FunctionRef<void()> pulse);

  struct Result {
    bool is_proved = false;
    int64_t fired = 0;  // Counts the cases in which the rule may fire.
    bool has_lists = false;
    bool has_axes = false;
    std::string obstacle;  // Why it is not proved.
    // Graphs with fixed shapes on which the rule may be wrong.
    std::vector<Form> suspects;
  };
  // `tags` are for the suspects' constants.
  Result Prove(const Extent& extent, int64_t most_effort, std::span<const double> tags);

  // See Checker::effort.
  int64_t effort() const { return effort_ + terms_.steps_taken() / 50 + solver_.effort(); }

 private:
  struct Case;
  // Returns whether the clauses may hold.
  bool MeetClauses(Case& one);
  static void Require(Case& one, const Expr& condition);
  static void Replace(Case& one, const Replacement& replacement);
  void Compare(Case& one, const Block& before, const Block& after);
  bool Follows(Sketch& sketch, Term premise, Term goal);

  const verify::RuleSummary& summary_;
  verify::Sample empty_;
  Graph graph_;
  Facts facts_;
  Kinds kinds_;
  absl::FunctionRef<void()> pulse_;
  Terms terms_;
  Solver solver_;
  int64_t effort_ = 0;
};

}  // namespace graft::prove::sizes
