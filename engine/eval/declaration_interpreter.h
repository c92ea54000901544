// The interpreter and the builder, as the analyses use them.
#pragma once

#include "engine/analysis/declaration_evaluator.h"

namespace graft {

// Returns the one implementation, for Catalog::SetLanguage. It has no state.
const DeclarationEvaluator& DeclarationInterpreter();

}  // namespace graft
