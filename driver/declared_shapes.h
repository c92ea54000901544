// Keeping the shapes that a file declares true.
#pragma once

#include "engine/graph.h"

namespace graft {

// Replaces each declared type of a value or an output that inference contradicts.
void CorrectDeclaredTypes(Graph& graph);

// After the shapes of inputs have changed: forgets what was declared of the shapes that follow
// from them, and infers those of the outputs. If the inputs were only `narrowed`, numbers stay.
void RenewDeclaredShapes(Graph& graph, bool narrowed);

}  // namespace graft
