// An explanation in words, with the rule's source underlined.
#pragma once

#include <string>

#include "tools/explain/why.h"

namespace graft {

// Names so many of the places where the rule fires, and shows so many groups of misses.
std::string ExplanationText(const Explanation& explanation, size_t limit = 5);

// One group. Its rule is named unless it is `subject`.
std::string MissText(const MissGroup& group, const Transform* subject);

}  // namespace graft
