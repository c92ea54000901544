// A node written out as other operators: those that its declaration says it means, or the body of
// the function that it calls.
#pragma once

#include <vector>

#include "engine/analysis/facts.h"
#include "engine/base/status.h"
#include "engine/ir/graph.h"

namespace graft {

// A small graph of its own, whose inputs stand for the node's operands. Types, ranges and results
// are then worked out in that graph like in any other.
class Meaning {
 public:
  // The node's fused activation is part of its meaning. With ranges that holds even where the rest
  // has none: it is then applied to a value of which nothing is known.
  Meaning(Facts& outer, NodeId node, bool with_ranges = false);

  // Returns an error if the node's operands do not fit its meaning, or too little is known of them.
  const absl::Status& status() const { return status_; }
  // The calls below require an OK status. The results are also the outputs of the small graph.
  const std::vector<ValueId>& results() const {
    GRAFT_ASSERT(status_.ok());
    return results_;
  }
  Facts& facts() { return facts_; }

 private:
  absl::Status Expand(Facts& outer, NodeId node, bool with_ranges);
  absl::Status ExpandCall(RegionId body, const Instance& instance);

  Graph graph_;
  Facts facts_;
  std::vector<ValueId> results_;
  absl::Status status_;
};

}  // namespace graft
