// An explanation in words, with the rule's source underlined.
#pragma once

#include <string>

#include "tools/explain/why.h"

namespace graft {

// Names so many of the places where the rule fires, and shows so many groups of misses.
std::string ExplanationText(const WhyReport& explanation, size_t limit = 5);

// Words one group of misses. Its rule is named unless it is `subject`.
std::string MissText(const MissGroup& group, const Transform* subject);

}  // namespace graft
