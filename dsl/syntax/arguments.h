// What patterns, expressions and graph text all check about the arguments of an operator.
#pragma once

#include <string>
#include <string_view>

#include "dsl/syntax/syntax.h"
#include "engine/ir/dialect.h"
#include "engine/program/static_type.h"

namespace graft {

// Returns the type of an argument as a named argument sees it, when it is present.
StaticType TypeOfArg(const ArgDef& arg);

// Returns a message such as "Softmax has no parameter `axsi`; did you mean `axis`?"
std::string NoSuchArg(const OpDef& op, std::string_view name);

// Returns a message such as "Relu takes 1 operand (X), not 2".
std::string TooManyOperands(const OpDef& op, size_t count);

}  // namespace graft
