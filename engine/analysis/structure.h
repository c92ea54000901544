// Comparing graphs by structure: names and the order of nodes do not count.
#pragma once

#include <optional>
#include <string>

#include "engine/ir/graph.h"

namespace graft {

// The first difference between `found` and `wanted`, or nothing if they have the same structure.
// Inputs and outputs pair up by position. Parameters compare with their defaults filled in, the
// operands of a commutative operator in either order, and float constants up to rounding. An
// identity that only gives an input or another output a second name is not counted.
std::optional<std::string> StructuralDifference(Graph& found, Graph& wanted);

}  // namespace graft
