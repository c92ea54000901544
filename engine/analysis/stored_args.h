// The arguments that can be read straight off a node, which most are.
#pragma once

#include "engine/ir/graph.h"

namespace graft {

// Returns the node's parameter if it is just what Facts::Arg(node, index) gives, and otherwise
// null. The pointer lasts until the graph next grows.
inline const Datum* ArgAsStored(const Graph& graph, NodeId node, int index) {
  const OpDef& op = graph.op(node);
  if (index < op.num_operands) return nullptr;
  const Datum& stored = graph.params(node)[index - op.num_operands];
  // Only a negative number can be an axis that is still to be resolved.
  if (stored.Is(Datum::Kind::kInt) && stored.as_int() >= 0) return &stored;
  const ArgDef& arg = op.args[index];
  const bool is_final = arg.axis_rank == nullptr && !arg.nonempty && !stored.is_none() &&
                        !stored.Is(Datum::Kind::kOpaque);
  return is_final ? &stored : nullptr;
}

}  // namespace graft
