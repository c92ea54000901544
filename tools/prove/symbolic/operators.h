// The language's operators and functions on numbers, by the names under which they are registered.
#pragma once

#include <initializer_list>
#include <set>
#include <string_view>

#include "engine/ir/datum.h"
#include "tools/prove/symbolic/element.h"

namespace graft::prove {

bool IsAmong(std::string_view name, std::initializer_list<std::string_view> names);
bool IsComparison(std::string_view name);

// A function of one number ignores `b`, and `sum` and `product` take one step.
Element Arithmetic(std::string_view name, Element a, Element b);
Element Comparison(std::string_view name, Element a, Element b);

// Adds the magnitude of each integer in the datum.
void AddMagnitudes(const Datum& datum, std::set<int64_t>& out);

}  // namespace graft::prove
