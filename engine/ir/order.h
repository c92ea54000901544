// The order of nodes.
#pragma once

#include <vector>

#include "engine/base/status.h"
#include "engine/ir/graph.h"

namespace graft {

// Returns the live nodes of `region`, each after all that it or its subgraphs use. Nodes stay in
// the order in which they were read, and a new one stands where the node that it replaced stood.
std::vector<NodeId> OrderedNodes(const Graph& graph, RegionId region);

// Returns a node of `region` that depends on itself, or none.
NodeId NodeOnCycle(const Graph& graph, RegionId region);

// Gives the nodes of every region levels in an order that can run, for a reader whose file may use
// a value before defining it. Fails, naming a node, if there is a cycle.
absl::Status AssignLevels(Graph& graph);

// Returns true if a short search shows that `value` does not depend on `old`, whose uses it has
// just been given, nor on any of the nodes that had those uses. Their levels need not be restored
// yet.
bool IsPlainlyIndependent(const Graph& graph, ValueId value, ValueId old);

}  // namespace graft
