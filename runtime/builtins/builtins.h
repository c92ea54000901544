// The functions and operators of the rule language.
#pragma once

#include "engine/program/registry.h"

namespace graft {

void RegisterArithmetic(Registry& registry);
void RegisterListFunctions(Registry& registry);
void RegisterTensorFunctions(Registry& registry);
void RegisterGraphFunctions(Registry& registry);

}  // namespace graft
