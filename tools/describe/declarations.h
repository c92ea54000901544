// Operators and rules as their files declare them, for someone who is writing a rule.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/program/program.h"

namespace graft {

// Returns `doc` as `///` lines.
std::string DocText(std::string_view doc, std::string_view indent);

// Returns the declaration as it stands in its dialect, with its comment.
std::string DeclarationText(const OpDef& op);

// Returns the declaration, the type sets and enums that it names, and the rules that match the
// operator.
std::string DescribeOperator(const Program& program, const OpDef& op);

// Returns the names of the rules whose patterns have the operator, alone or in a set.
std::vector<std::string> RulesThatMatch(const Program& program, const OpDef& op);

}  // namespace graft
