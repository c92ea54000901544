// Grep for graphs: where a query matches, and what its names stand for there.
#pragma once

#include <string>
#include <vector>

#include "tools/explain/why.h"
#include "tools/query/query.h"

namespace graft {

struct Binding {
  std::string name;
  Datum value;       // `none` if it is a node or value that a `let` built, which is gone.
  std::string text;  // "Relu `r`", "[0, 2, 1]".
};

struct Match {
  Place root;
  std::vector<NodeId> nodes;      // Each once, the root first.
  std::vector<Binding> bindings;  // In the order in which the query has them.
};

// For each node in the model's order, subgraphs and functions included, the match that a rule
// would find there first. Of the options only the gate and the input ranges count. The graph
// is left as it was. Fails if a search is over its budget, since a match may then be missing.
absl::StatusOr<std::vector<Match>> FindMatches(Graph& graph, const Query& query,
                                               const RewriteOptions& options = {});

}  // namespace graft
