// One rule under test, with all that is needed to make a sample from a trace and to judge it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tools/verify/compare.h"
#include "tools/verify/generate.h"

namespace graft::verify {

// Where a sample comes from.
struct Recipe {
  int test = -1;  // An index into RuleUnderTest::tests, or -1 for its pattern.
  Trace trace;
};

struct RuleUnderTest {
  std::shared_ptr<const Catalog> catalog;
  const RuleSummary& summary;
  std::span<const Case> tests;
  OpKnowledge knowledge;
  std::function<void(const Case&)> on_instance;  // Hears of each that a search finds. May be null.
  const Rule* unless = nullptr;  // Where this rule fires, the one under test counts as not firing.
  // What ends a search. With kFiring, any instance is handed back as if it were a counterexample.
  enum Aim : uint8_t { kDifference, kDifferenceOrRefusal, kRefusal, kFiring } aim = kDifference;
  bool shrinks = true;  // A counterexample is made smaller.

  bool EndsAtRefusal() const { return aim == kDifferenceOrRefusal || aim == kRefusal; }
  bool IsAimedAt(Judgement::Kind kind) const {
    return aim != kRefusal && kind == (aim == kFiring ? Judgement::kSame : Judgement::kDifferent);
  }

  Generated Generate(int test, Choices& choices, int goal = kNoGoal) {
    return test < 0 ? FromPattern(catalog, summary, goal, knowledge, choices)
                    : FromTest(tests[test], summary, knowledge, choices);
  }
  // Judges the rewrite at `root`, or returns nothing if the rule does not fire. A difference is
  // only believed of a graph that a file could plausibly hold, and `sample` may be changed to
  // become one.
  std::optional<Judgement> Try(Sample& sample, int root) const;
  // Returns the instance as a runtime can be held to it, unless runtimes are free to give other
  // results.
  std::optional<Case> ForRuntimes(Case instance) const;
};

}  // namespace graft::verify
