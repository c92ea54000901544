// Proves one rule on one form: for all values of its unknowns, and every way in which it matches.
#pragma once

#include <optional>
#include <string>

#include "engine/match/binder.h"
#include "tools/prove/cases/form.h"
#include "tools/prove/cases/literals.h"
#include "tools/prove/symbolic/expressions.h"
#include "tools/prove/terms/solver.h"
#include "tools/verify/rule_under_test.h"

namespace graft::prove {

struct Finding {
  enum Kind : uint8_t {
    kNoGraph,  // The form is ill-formed, too large, or one that the evaluator leaves undefined.
    kIdle,     // The rule cannot fire.
    kProved,
    kFailed,
  };
  Kind kind = kIdle;
  std::string reason;
  // With kFailed: truths under which the results may differ, the most promising first.
  std::vector<Term> suspects;
  bool is_overwhelmed = false;  // With kFailed: the terms were too much to make or to compare.
  Curiosity curiosity;
  bool skips_empty_tensors = false;   // Runtimes disagree on what a new node does to an empty one.
  std::vector<int> wanted_constants;  // Curiosity::about_constness, as values of the form.
};

class Checker {
 public:
  Checker(const Rule& rule, const Literals& literals);

  // Returns in how many ways the rule's patterns match, whatever its conditions say.
  int CountMatches(const Form& form);
  Finding Check(const Form& form, const Stance& stance = {});
  // Returns an instance of a form that failed, if the ordinary evaluator finds that the rule
  // changes its results.
  std::optional<verify::Case> Refute(const Form& form, const Finding& finding,
                                     const verify::RuleUnderTest& under_test);

  // Returns the work so far, in units of about 10 microseconds. It is counted, so that a verdict
  // can be repeated.
  int64_t effort() const;
  void AddEffort(int64_t units) { effort_ += units; }

 private:
  struct Attempt;

  absl::Status SetLeaves(const Form& form, Scene& scene);
  void FollowPath(Attempt& attempt, Path& path);
  absl::Status Replace(Attempt& attempt, Expressions& expressions, Frame& frame,
                       std::map<ValueId, ValueId>& swaps);
  absl::Status Compare(Attempt& attempt, const Path& path, const Array& before, const Array& after);

  const Rule& rule_;
  const Literals& literals_;
  Rule patterns_;  // The rule without the clauses that the matcher need not evaluate.
  Terms terms_;
  Context context_;
  Solver solver_;
  int64_t effort_ = 0;
};

// Returns the name of the unknown that is an element of a leaf, or else the parameter with that
// tag.
inline int64_t NameOfElement(int value, int64_t element) {
  return (value + 1) * kMaxElements + element;
}
inline int64_t NameOfParameter(double tag) { return static_cast<int64_t>(tag); }

}  // namespace graft::prove
