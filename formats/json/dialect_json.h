// A dialect's tables as JSON, for tools.
#pragma once

#include <string>

#include "engine/ir/dialect.h"

namespace graft {

// Returns every operator with its operands, parameters, results and type sets (docs/formats.md).
std::string DialectToJson(const Dialect& dialect);

}  // namespace graft
