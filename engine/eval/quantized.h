// Evaluating a node that reads or gives quantized tensors.
#pragma once

#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/analysis/facts.h"

namespace graft {

bool HasQuantizedTensors(const Graph& graph, NodeId node);

// Returns whether ComputeQuantized gives what every runtime does, so that the node may be folded:
// it only moves its integers, or it dequantizes them.
bool QuantizedResultIsExact(const Graph& graph, NodeId node);

// Evaluates a node with quantized tensors. A node that moves data moves the stored integers. Any
// other means on quantized tensors what it means on the floats that they stand for, rounded to its
// results' steps. Runtimes approximate that in fixed point, each in its own way.
// `evaluate_plain` is given a copy of the node in a graph where nothing is quantized.
absl::StatusOr<std::vector<Tensor>> ComputeQuantized(
    Facts& facts, NodeId node,
    absl::FunctionRef<absl::StatusOr<std::vector<Tensor>>(Facts&, NodeId)> evaluate_plain);

}  // namespace graft
