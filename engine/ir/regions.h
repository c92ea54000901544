// Which regions a graph still has, and what they hold.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/ir/graph.h"

namespace graft {

// Returns false for a subgraph of an erased node, and for a function that has been dropped.
bool IsLive(const Graph& graph, RegionId region);

// Returns the main graph or the function that is `region` or encloses it.
RegionId TopOf(const Graph& graph, RegionId region);

// Returns the live regions, each after the one that encloses it.
std::vector<RegionId> LiveRegions(const Graph& graph);

// Returns the main graph, and then the live functions.
std::vector<RegionId> TopRegions(const Graph& graph);

// Returns the live nodes of the region and of its subgraphs at any depth, exits included.
std::vector<NodeId> NodesWithin(const Graph& graph, RegionId region);
// Returns the node, and then those within its subgraphs.
std::vector<NodeId> NodesWithin(const Graph& graph, NodeId node);

// Returns the values that the node or its subgraphs use, with repeats.
std::vector<ValueId> ValuesRead(const Graph& graph, NodeId node);

// Returns whether the node, or one in its subgraphs, has side effects.
bool HasEffects(const Graph& graph, NodeId node);

// Returns the bytes of the live constants.
int64_t ConstantBytes(const Graph& graph);

}  // namespace graft
