// Keeping the shapes that a file declares true.
#pragma once

#include "engine/ir/graph.h"

namespace graft {

// Prepares a changed ONNX graph for writing. Runtimes plan memory and fold by what a file declares,
// so a stale shape that did no harm may do so once the nodes around it are gone. The shapes of
// inner values keep only what inference confirms, and outputs lose what it contradicts.
void CorrectDeclaredTypes(Graph& graph);

// After the shapes of inputs have changed: forgets what was declared of the shapes that follow
// from them, and infers those of the outputs. If the inputs were only `narrowed`, numbers stay.
void RenewDeclaredShapes(Graph& graph, bool narrowed);

}  // namespace graft
