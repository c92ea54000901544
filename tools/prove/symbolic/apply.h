// Evaluates one node on arrays: by its `means` clause, by probing its kernel, or by a formula.
#pragma once

#include "tools/prove/symbolic/step.h"

namespace graft::prove {

// Returns whether the operator has a kernel that makes each element of those at the same place.
bool IsPointwise(const OpDef& op);

// Fails where the kernel would, and where no term can describe the results. The error is
// kOutOfRange if an operand is empty and runtimes disagree on the result, and
// kResourceExhausted if the node is no fit for a case.
absl::StatusOr<std::vector<ArrayRef>> Apply(Context& context, const Application& node);

}  // namespace graft::prove
