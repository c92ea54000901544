// From an instance, on which a rule has fired, to the forms that it is one of.
#pragma once

#include "tools/prove/cases/checker.h"

namespace graft::prove {

// Returns why no form can stand for the instance, or nothing if one can.
std::optional<std::string> Obstacle(const verify::Sample& sample);

// Returns the instance with inputs in place of the nodes without which the rule still fires.
verify::Case WithoutProducers(verify::Case instance, const Rule& rule);

// Returns the instance with its inputs free.
Form WithFreeInputs(verify::Case instance);

// Frees each constant and float parameter that the patterns match whatever it is, unless it is
// among `kept`.
Form WithFreeConstants(Form form, Checker& checker, const Literals& literals,
                       std::span<const double> kept);

}  // namespace graft::prove
