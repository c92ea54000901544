// The marks on conditions, as in `where is_own(w) for cost`. They tell readers and tools what a
// condition is for, and a compiled rule knows nothing of them.
#pragma once

#include <string_view>

#include "engine/program/program.h"

namespace graft {

// Returns "cost", "precision" or "runtime" if `span` lies in a `where` or a `fn` that is marked so,
// and otherwise nothing.
std::string_view MarkAround(const Program& program, Span span);

// Returns the mark of the `where` that has this condition, or else that of the `fn` that the
// condition calls, perhaps after a `not`.
std::string_view MarkOf(const Program& program, const Expr& condition);

}  // namespace graft
