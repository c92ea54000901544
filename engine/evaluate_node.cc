#include "engine/evaluate_node.h"

#include "engine/quantized.h"

namespace graft {

absl::StatusOr<std::vector<Tensor>> EvaluateNode(Facts& facts, NodeId node, int64_t max_bytes) {
  return HasQuantizedTensors(facts.graph(), node) ? ComputeQuantized(facts, node, max_bytes)
                                                  : facts.Fold(node, max_bytes);
}

}  // namespace graft
