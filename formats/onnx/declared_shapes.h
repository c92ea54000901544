// Keeping the shapes that a file declares true.
#pragma once

#include "engine/ir/graph.h"

namespace graft::onnx {

// Prepares a changed ONNX graph for writing. Runtimes plan memory and fold by what a file declares,
// so a stale shape that did no harm may do so once the nodes around it are gone. The shapes of
// inner values keep only what inference confirms, and outputs lose what it contradicts.
void CorrectDeclaredTypes(Graph& graph);

// Returns whether the operator that owns the subgraph may read what its inputs and outputs declare,
// as a beam search does for its number of heads.
bool HasForeignOwner(const Graph& graph, RegionId region);

// Returns whether the value is a Loop's counter or condition, which ONNX Runtime makes in the ranks
// that the body declares.
bool IsLoopControl(const Graph& graph, ValueId value);

}  // namespace graft::onnx
