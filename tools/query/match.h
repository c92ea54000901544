// Grep for graphs: where a query matches, and what its names stand for there.
#pragma once

#include <string>
#include <vector>

#include "tools/explain/why.h"
#include "tools/query/query.h"

namespace graft {

struct QueryMatch {
  struct Variable {
    std::string name;
    Datum value;       // It is `none` for a node or value that a `let` built, which is gone.
    std::string text;  // Describes the value, as in "Relu `r`" or "[0, 2, 1]".
  };
  Place root;
  std::vector<NodeId> nodes;       // Has each matched node once, the root first.
  std::vector<Variable> bindings;  // In the order in which the query has them.
};

// Returns, for each node in the model's order, subgraphs and functions included, the match that a
// rule would find there first. Of the options only the gate and the input ranges count. The graph
// is left as it was. Fails if a search is over its budget, since a match may then be missing.
absl::StatusOr<std::vector<QueryMatch>> FindMatches(Graph& graph, const Query& query,
                                                    const RewriteOptions& options = {});

}  // namespace graft
