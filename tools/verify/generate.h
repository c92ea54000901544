// The two sources of samples. The same decisions give the same sample.
#pragma once

#include <optional>
#include <vector>

#include "tools/verify/choices.h"
#include "tools/verify/op_knowledge.h"
#include "tools/verify/rule_summary.h"
#include "tools/verify/sample.h"

namespace graft::verify {

inline constexpr int kNoGoal = -1;

struct Generated {
  // The sample has all its tensors. There is none if a node could not be made.
  std::optional<Sample> sample;
  absl::Status failure;           // Why a node could not be made.
  int nodes = 0;                  // Counts the nodes that were made.
  int root = -1;                  // The node at which the rule should fire.
  std::vector<int> alternatives;  // The chosen entries of RuleSummary::alternatives.
  int64_t effort = 0;
  bool at_edge = false;  // An element or a size was put at a landmark, or at a type's edge.
};

// Generates a graph in the form of the rule's pattern. Wherever a choice leads to the alternative
// `goal`, which may be kNoGoal, it is made so.
Generated FromPattern(const std::shared_ptr<const Catalog>& catalog, const RuleSummary& summary,
                      int goal, OpKnowledge& knowledge, Choices& choices);

// Generates the graph of a test, changed here and there. The simplest decisions leave it as it is.
Generated FromTest(const Case& test, const RuleSummary& summary, OpKnowledge& knowledge,
                   Choices& choices);

}  // namespace graft::verify
