// ONNX Runtime drops a Cast that a Cast to booleans directly follows, even with its optimiser off.
// That changes the result if the first one truncates, so rewrites must not bring two such together.
#pragma once

#include <vector>

#include "engine/analysis/facts.h"

namespace graft::onnx {

// Returns the nodes that feed a Cast to booleans, where a truncating Cast lies a little above them.
std::vector<NodeId> NodesThatKeepCastsApart(Facts& facts);

}  // namespace graft::onnx
