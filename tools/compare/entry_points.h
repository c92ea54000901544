// The graphs of a model that its caller can run.
#pragma once

#include <string>
#include <vector>

#include "engine/ir/graph.h"

namespace graft {

struct EntryPoint {
  RegionId region;
  // The key of a TFLite signature that runs it, or empty. A signature also gives its caller the
  // hidden outputs.
  std::string signature;
};

// Returns the main graph, and then each other subgraph that a signature runs.
std::vector<EntryPoint> EntryPoints(const Graph& graph);

}  // namespace graft
