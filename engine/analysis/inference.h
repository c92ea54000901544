// What follows for one node's results from what is known of its operands. Nothing is cached here:
// Facts calls these in order, and keeps the answers.
#pragma once

#include <vector>

#include "engine/analysis/facts.h"

namespace graft {

// Returns whether anything can be inferred of the types of the operator's results.
inline bool InfersType(Facts& facts, const OpDef& op) {
  return op.infers_shape() || !op.type_vars.empty() || op.result_dtype != nullptr ||
         op.moves_data || facts.CalleeOf(op);
}

// Sets `types` to one for each output. Fails with Invalid() if the node is provably ill-typed.
absl::Status InferTypes(Facts& facts, NodeId node, std::vector<Type>& types);

// Returns whether anything can be inferred of the ranges of the operator's results.
bool InfersRange(const OpDef& op);

// Returns bounds on the value's elements.
Range InferRange(Facts& facts, ValueId value);

}  // namespace graft
