// When two compile-time values, or two values of a graph, are the same.
#pragma once

#include <optional>

#include "engine/ir/datum.h"
#include "engine/ir/graph.h"

namespace graft {

// Returns whether two parameters, numbers or lists are equal, or nothing if that is not known.
// Unlike Datum's `==`, it compares numbers by value: 1 equals 1.0.
std::optional<bool> EqualByValue(const Datum& a, const Datum& b);

// Returns whether `a` and `b` are one value, both absent, or constants with the same type and bits.
bool SameValue(const Graph& graph, ValueId a, ValueId b);

// Returns the value of the graph that `datum` stands for, if any: a node stands for its first
// output.
ValueId ValueIn(const Graph& graph, const Datum& datum);

}  // namespace graft
