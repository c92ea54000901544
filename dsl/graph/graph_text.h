// Graphs as text: the `.graph` format (docs/graph-text.md).
#pragma once

#include <memory>
#include <string>

#include "engine/base/source.h"
#include "engine/base/status.h"
#include "engine/ir/graph.h"

namespace graft {

// Reads graph text. The error holds diagnostics.
absl::StatusOr<Graph> ReadGraphText(SourceFile file, std::shared_ptr<const Catalog> catalog);

struct PrintOptions {
  // Leaves out what only a file needs, and the data of large constants. It does not read back.
  bool brief = false;
};

// Prints a graph. Reading the text gives the same graph, except that small constants lose their
// names.
std::string PrintGraph(const Graph& graph, const PrintOptions& options = {});

}  // namespace graft
