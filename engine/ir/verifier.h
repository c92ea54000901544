// Checks that a graph is well formed, to catch a fault in graft where it happens.
#pragma once

#include "engine/base/status.h"
#include "engine/ir/graph.h"

namespace graft {

// Returns the first broken invariant as an internal error. It checks that
//   - the use lists hold exactly the operands of the live nodes;
//   - no live node uses an erased value, or one from a region that does not enclose it;
//   - no node has a lower level than one that it depends on, and there is no cycle;
//   - regions, their owners, exits, inputs, constants and nodes all agree on where each lies;
//   - each node has the operands, parameters and outputs that its operator declares;
//   - node_count() is right.
// It reads the whole graph, which must be complete: each region has its outputs and its owner.
absl::Status VerifyGraph(const Graph& graph);

}  // namespace graft
