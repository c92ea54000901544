// Operators and rules as their files declare them, for someone who is writing a rule.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/program/program.h"

namespace graft {

// As `///` lines.
std::string DocText(std::string_view doc, std::string_view indent);

// As it stands in its dialect, with its comment.
std::string DeclarationText(const OpDef& op);

// The declaration, the type sets and enums that it names, and the rules that match the operator.
std::string DescribeOperator(const Program& program, const OpDef& op);

// The names of the rules whose patterns have it, alone or in a set.
std::vector<std::string> RulesThatMatch(const Program& program, const OpDef& op);

// The whole item, without its comment.
std::string_view SourceOf(const Transform& transform);

}  // namespace graft
