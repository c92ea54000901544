// Cuts parts out of a sample.
#pragma once

#include <optional>
#include <vector>

#include "tools/verify/sample.h"

namespace graft::verify {

// Returns what is left of `whole` if it has only these outputs, or nothing if they do not need its
// root.
std::optional<Case> WithOutputs(const Case& whole, std::vector<int> outputs);

// Returns what is left of `whole` if the result `value` becomes an input with the tensor that it
// has.
std::optional<Case> WithInputFor(const Case& whole, int value);

// Returns the results of the root.
std::vector<int> RootResults(const Case& whole);

}  // namespace graft::verify
