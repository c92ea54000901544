// What sets an instance apart from others, coarsely.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/verify/sample.h"

namespace graft::verify {

// Returns a hash for each thing such as "a Slice has a negative step" or "an Add has an operand of
// rank 0".
std::vector<uint64_t> TraitsOf(const Sample& sample);

}  // namespace graft::verify
