// Operator versions. A runtime finds a kernel by operator and version, and an old one refuses a
// version that it does not know; so a node needs the first that has all that it uses.
#pragma once

#include <vector>

#include "engine/analysis/facts.h"

namespace graft::tflite {

// The types that the file stores for a node's tensors, with a size for each dimension. They say
// more than inference does behind a loop or a custom operator.
struct StoredTypes {
  std::vector<Type> inputs;
  Type result;  // The type of the first result.
};

// Returns the first version of its operator that can run a node of the `tfl` dialect.
int VersionNeeded(Facts& facts, NodeId node, const StoredTypes& types);

}  // namespace graft::tflite
