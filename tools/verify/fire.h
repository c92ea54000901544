// Applies one rule, once, to a sample, and tells how near it came where it does not fire.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "tools/verify/clues.h"
#include "tools/verify/sample.h"

namespace graft::verify {

// The sample's graph after the rewrite, if the rule fires at node `root`.
std::optional<Graph> Rewritten(const Transform& rule, const Sample& sample, int root);

struct Miss {
  // 0 unless the pattern matches; then 1, and up to 1 more for each condition, as far as it holds.
  double progress = 0;
  std::string reason;
};

Miss WhyNot(const Clues& clues, const Sample& sample, int root);

// The places in the graphs of tests at which the rule's pattern matches, whether or not it fires.
std::vector<Case> SitesIn(const Clues& clues, std::span<const Sample> tests);

// The indices of the alternatives that match somewhere in the sample.
std::set<int> AlternativesIn(const Clues& clues, const Sample& sample);

}  // namespace graft::verify
