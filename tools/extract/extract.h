// Takes a piece out of a graph: as a graph of its own, as a rule that matches it, or as a test.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/base/status.h"
#include "engine/ir/graph.h"

namespace graft {

// Returns the roots, and the nodes that compute their operands, up to `depth` levels with the roots
// as the first. The piece has none of `cuts`, and nothing that only they need. It is in an order
// that can run.
absl::StatusOr<std::vector<NodeId>> ChoosePiece(const Graph& graph, std::span<const NodeId> roots,
                                                int64_t depth, std::span<const NodeId> cuts = {});

// Returns the piece, with its constants, subgraphs and functions. What it takes from outside
// becomes an input, and what is used outside an output. The piece grows upwards where no input will
// do: for a computed shape, or an unknown element type or rank. The nodes must share a region. The
// result borrows the weights, but not the graph.
absl::StatusOr<Graph> ExtractGraph(Graph& graph, std::span<const NodeId> piece);

// Returns a rule whose pattern matches the piece, and whose replacement only repeats its roots.
absl::StatusOr<std::string> RuleSkeleton(Graph& graph, std::span<const NodeId> piece,
                                         std::string_view name);

// Returns a `test` block that expects an extracted graph to stay unchanged. Its values get short
// names, and its large constants made-up elements.
std::string TestBlock(Graph graph, std::string_view name);

}  // namespace graft
