// Choosing an opset for an ONNX graph that states none.
#pragma once

#include "engine/ir/graph.h"

namespace graft::onnx {

// Returns the oldest opset of `standard`, from 13 on, in which every node is valid and means what
// it does in the newest. The graph must state no opset of its own, and is left as it was.
int OldestOpset(Graph& graph, const Dialect& standard);

}  // namespace graft::onnx
