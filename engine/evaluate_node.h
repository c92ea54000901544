// One node's results, for comparing graphs rather than for storing in one.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/facts.h"

namespace graft {

// As Facts::Fold, but also where runtimes round a quantized result differently.
absl::StatusOr<std::vector<Tensor>> EvaluateNode(Facts& facts, NodeId node, int64_t max_bytes);

}  // namespace graft
