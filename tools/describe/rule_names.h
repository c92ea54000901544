// The names that a rule binds. A compiled rule has only slots, so they come from its source.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/program/program.h"

namespace graft {

// Each name with its slot, in the order of the text. The names that a `pattern` definition keeps
// to itself are left out. This parses the rule's file.
std::vector<std::pair<std::string, int>> BoundNames(const Transform& rule);

}  // namespace graft
