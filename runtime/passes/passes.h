// Work on whole graphs. rules/passes.graft gives each pass its name as a knob.
#pragma once

#include "engine/registry.h"

namespace graft {

void RegisterPasses(Registry& registry);

void RemoveDeadNodes(Session& session, const Knob& knob);
void MergeCommonSubexpressions(Session& session, const Knob& knob);

// Changes the type of each input for which the knob's first function, of a value of the old type,
// is known. The second function turns a value of the new type back.
void ConvertInputs(Session& session, const Knob& knob);
// Replaces each output by the knob's function of it, where that is known.
void ConvertOutputs(Session& session, const Knob& knob);

}  // namespace graft
