// An explanation as a picture.
#pragma once

#include <string>

#include "tools/explain/why.h"

namespace graft {

// Returns DOT for the nearest miss, or else for the first place where the rule fires, in the graph
// as it then was. The arguments are those that gave the explanation; the graph is restored.
absl::StatusOr<std::string> DrawExplanation(Graph& graph, const WhySettings& options,
                                            const WhyReport& explanation, int64_t radius);

}  // namespace graft
