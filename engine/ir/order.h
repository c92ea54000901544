// The order of nodes.
#pragma once

#include <vector>

#include "engine/base/status.h"
#include "engine/ir/graph.h"

namespace graft {

// The live nodes of `region`, each after all that it or its subgraphs use. Nodes stay in the
// order in which they were read, and a new one stands where the node that it replaced stood.
std::vector<NodeId> OrderedNodes(const Graph& graph, RegionId region);

// For a reader whose file may use a value before defining it: gives the nodes of every region
// levels in an order that can run. Fails, naming a node, if there is a cycle.
absl::Status AssignLevels(Graph& graph);

}  // namespace graft
