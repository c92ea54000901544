// What several passes need.
#pragma once

#include <cstdint>

#include <absl/functional/function_ref.h>

#include "engine/eval/builder.h"
#include "engine/program/expr.h"
#include "engine/program/registry.h"

namespace graft {

// Returns the result of a rule file's function of one parameter, in the opset of `region`.
Datum Evaluate(Facts& facts, const DefinedFunction& function, const Datum& argument,
               RegionId region, Builder* builder = nullptr);

// Gives the uses of `constant` to the value that `make` returns, and erases it, as one rewrite.
void ReplaceConstant(Session& session, const Pass& pass, ValueId constant,
                     absl::FunctionRef<ValueId()> make);

}  // namespace graft
