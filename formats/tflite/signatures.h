// The subgraphs of a TFLite or Circle model that its caller can run by name.
#pragma once

#include <string>
#include <vector>

#include "engine/ir/graph.h"

namespace graft {

struct TfliteSignature {
  std::string key;
  RegionId region;
};

// Returns them in the file's order. A graph that was not read from such a file has none.
std::vector<TfliteSignature> TfliteSignatures(const Graph& graph);

}  // namespace graft
