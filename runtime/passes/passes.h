// Work on whole graphs. rules/passes.graft gives each pass its name as a knob.
#pragma once

#include "engine/registry.h"

namespace graft {

void RegisterPasses(Registry& registry);

void RemoveDeadNodes(Session& session, const Knob& knob);
void MergeCommonSubexpressions(Session& session, const Knob& knob);
void FoldConstantSubgraphs(Session& session, const Knob& knob);
void MergeEqualConstants(Session& session, const Knob& knob);
void MergeEqualShapeValues(Session& session, const Knob& knob);
void ExtractConstants(Session& session, const Knob& knob);

// The knob's function, of a node with two subgraphs, gives the boolean that makes it run the first
// rather than the second. Where that is a constant, the node becomes a copy of that subgraph.
void InlineBranches(Session& session, const Knob& knob);
void InlineFunctions(Session& session, const Knob& knob);

// Changes the type of each input for which the knob's first function, of a value of the old type,
// is known. The second function turns a value of the new type back.
void ConvertInputs(Session& session, const Knob& knob);
// Replaces each output by the knob's function of it, where that is known.
void ConvertOutputs(Session& session, const Knob& knob);

}  // namespace graft
