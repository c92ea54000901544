// The search for a counterexample, on one thread.
//
// Conditions are seldom met by chance, so a *climber* starts from a new sample and keeps each
// change that brings it no further from firing. Once it fires it becomes a *walker*, which keeps
// each change after which the rule still fires. Every sample on which it does is an instance.
// Samples that show a new trait are kept and varied too.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/verify/fire.h"
#include "tools/verify/rule_under_test.h"

namespace graft::verify {

// A longer search is made of several of this size, each with a seed of its own.
inline constexpr int64_t kInstancesPerRound = 2000;

struct SearchResult {
  int64_t instances = 0;  // Counts the samples on which both sides were compared.
  int64_t attempts = 0;
  bool reached_quantized = false;      // An instance had a quantized tensor.
  std::vector<bool> reached;           // By RuleSummary::alternatives.
  std::optional<Case> counterexample;  // It has been shrunk.
  NearMiss nearest = {-1};             // The best attempt before the first instance.
  std::string refusal;                 // The first reason for which the engine refused a rewrite.
  std::vector<Case> kept;
};

// Stops at a counterexample, after so many instances, or when the effort allowed for them is
// spent. It keeps `keep` that suit runtimes, spread over the search. The result depends only on the
// arguments.
SearchResult Search(RuleUnderTest under_test, int64_t instances, int64_t keep, Key seed);

}  // namespace graft::verify
