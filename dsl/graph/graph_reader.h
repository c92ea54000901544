// Builds a Graph from its syntax.
#pragma once

#include <memory>
#include <span>

#include "dsl/syntax/syntax.h"
#include "engine/ir/graph.h"

namespace graft {

struct GraphSyntax {
  std::shared_ptr<const Catalog> catalog;
  const Dialect* dialect;
  const Syntax* graph;
  // A test's `expect` block, to read in place of the graph's own body. It has the graph's inputs,
  // and may use its named constants.
  const Syntax* expected = nullptr;
  std::span<const Syntax> functions;
};

// Returns the graph. After an error it is of no use.
Graph ReadGraphSyntax(const GraphSyntax& source, Diagnostics& diagnostics);

}  // namespace graft
