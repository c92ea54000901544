// The two sources of samples. The same decisions give the same sample.
#pragma once

#include <optional>
#include <vector>

#include "tools/verify/choices.h"
#include "tools/verify/clues.h"
#include "tools/verify/lore.h"
#include "tools/verify/sample.h"

namespace graft::verify {

inline constexpr int kNoGoal = -1;

struct Generated {
  std::optional<Sample> sample;   // With all its tensors, unless a node could not be made.
  absl::Status failure;           // Why not.
  int nodes = 0;                  // That were made.
  int root = -1;                  // The node at which the rule should fire.
  std::vector<int> alternatives;  // Into Clues::alternatives: those that it was built from.
  int64_t effort = 0;
};

// A graph in the form of the rule's pattern. Wherever a choice leads to the alternative `goal`,
// which may be kNoGoal, it is made so.
Generated FromPattern(const std::shared_ptr<const Catalog>& catalog, const Clues& clues, int goal,
                      Lore& lore, Choices& choices);

// The graph of a test, changed here and there. The simplest decisions leave it as it is.
Generated FromTest(const Case& test, const Clues& clues, Lore& lore, Choices& choices);

}  // namespace graft::verify
