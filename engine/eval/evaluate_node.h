// One node's results, for comparing graphs rather than for storing in one.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/analysis/facts.h"

namespace graft {

// Evaluates a node as Facts::Fold does, but also for what must stay in a model: a quantized result,
// which runtimes round differently; one run of an operator with effects, if it has a kernel; and a
// sparse tensor.
absl::StatusOr<std::vector<Tensor>> EvaluateNode(Facts& facts, NodeId node, int64_t max_bytes);

}  // namespace graft
