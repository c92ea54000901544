// All the hooks that come with graft.
#pragma once

#include "engine/program/registry.h"

namespace graft {

// Returns a registry with the functions of the rule language, the types, ranges and kernels of
// operators, and the passes.
Registry StandardRegistry();

}  // namespace graft
