// All that is known of one value, for a user who asks.
#pragma once

#include <string>
#include <string_view>

#include "engine/run/rewriter.h"

namespace graft {

// Returns the live value of that name, or `%` and its id, or else the first output of the node of
// that name. The error suggests the nearest.
absl::StatusOr<ValueId> FindValue(const Graph& graph, std::string_view name);

// Returns lines with the value's type, its bounds, what makes it or what it holds, and what uses
// it. Of the options only the input ranges count.
std::string InspectValue(Graph& graph, ValueId value, const RewriteOptions& options);

}  // namespace graft
