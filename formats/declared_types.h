// Changing the types that a graph declares for its values and ports.
#pragma once

#include <absl/functional/function_ref.h>

#include "formats/descriptor.h"

namespace graft {

// Returns the new type of a value, or of a port that it feeds, given the declared one.
using Revise = absl::FunctionRef<Type(ValueId, const Type&)>;

// Revises each live value that has a declared type, but for the inputs of the main graph.
void ReviseValues(Graph& graph, Revise revise);
void RevisePorts(Graph& graph, RegionId id, Revise revise);

// After the shapes of inputs have changed, forgets what was declared of the shapes that follow from
// them, and infers those of the outputs. If the inputs were only `narrowed`, numbers stay. `format`
// tells which declarations runtimes need.
void RenewDeclaredShapes(Graph& graph, bool narrowed, const FormatDescriptor& format);

}  // namespace graft
