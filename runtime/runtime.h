// All the hooks that come with graft.
#pragma once

#include "engine/registry.h"

namespace graft {

// The functions of the rule language, and the types, ranges and kernels of operators.
Registry StandardRegistry();

}  // namespace graft
