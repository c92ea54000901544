// The graph and a rule's values in the user's terms, for messages. All texts are short.
#pragma once

#include <string>

#include "engine/analysis/facts.h"
#include "engine/base/source.h"
#include "tools/describe/place.h"

namespace graft {

// Gives each node that has no name the one that `graft show` prints. Call it within a
// Transaction.
void NameTheNameless(Graph& graph);

Place PlaceOf(const Graph& graph, NodeId node);

// Describes a value: "Relu `r`", "output 1 of Split `s`", "the input `x`", "the constant `w`,
// f32[2](1, 2)".
std::string Describe(const Graph& graph, ValueId value);
// Describes a use: "operand `B` of Add `sum`".
std::string Describe(const Graph& graph, UseId use);
// Describes a compile-time value as a rule would spell it, and a value of the graph as above.
std::string Describe(const Graph& graph, const Datum& datum);
// Describes a range: "0..inf".
std::string Describe(Range range);

// Returns a piece of a rule on one line, in backquotes.
std::string Quote(Span span);

// Returns `text` as one word of a shell command, in quotes if it needs them.
std::string ShellWord(std::string_view text);

}  // namespace graft
