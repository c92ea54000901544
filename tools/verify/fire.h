// Applies one rule, once, to a sample, and tells how near it came where it does not fire.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "tools/verify/rule_summary.h"
#include "tools/verify/sample.h"

namespace graft::verify {

// Returns the sample's graph after the rewrite, if the rule fires at node `root`.
std::optional<Graph> Rewritten(const Rule& rule, const Sample& sample, int root);

struct NearMiss {
  // 0 unless the pattern matches; then 1, and up to 1 more for each condition, as far as it holds.
  double progress = 0;
  std::string reason;
  std::string refusal;  // Why the engine refused the rewrite, if all conditions held.
};

// Returns how near the rule comes to firing at node `root`.
NearMiss WhyNot(const RuleSummary& summary, const Sample& sample, int root);

// Returns the places in the graphs of tests at which the rule's pattern matches, whether or not it
// fires.
std::vector<Case> SitesIn(const RuleSummary& summary, std::span<const Sample> tests);

// Returns the indices of the alternatives that match somewhere in the sample.
std::set<int> AlternativesIn(const RuleSummary& summary, const Sample& sample);

}  // namespace graft::verify
