// Another order in which to visit nodes.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/base/ids.h"

namespace graft {

// Returns the ids below `limit`, in an order that is the same on every machine.
std::vector<NodeId> ShuffledNodes(uint32_t limit, uint64_t seed);

}  // namespace graft
