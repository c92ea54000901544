// Work on whole graphs. rules/passes.graft gives each pass its name as a transform.
#pragma once

#include "engine/program/registry.h"

namespace graft {

void RegisterPasses(Registry& registry);

void RemoveDeadNodes(Session& session, const Transform& transform);
void MergeCommonSubexpressions(Session& session, const Transform& transform);
void FoldConstantSubgraphs(Session& session, const Transform& transform);
void MergeEqualConstants(Session& session, const Transform& transform);
void MergeEqualShapeValues(Session& session, const Transform& transform);
void ExtractConstants(Session& session, const Transform& transform);

// Inlines known branches. The transform's function, of a node with two subgraphs, gives the boolean
// that makes it run the first rather than the second. Where that is a constant, the node becomes a
// copy of that subgraph.
void InlineBranches(Session& session, const Transform& transform);
void InlineFunctions(Session& session, const Transform& transform);

// Changes the type of each input for which the transform's first function, of a value of the old
// type, is known. The second function turns a value of the new type back.
void ConvertInputs(Session& session, const Transform& transform);
// Replaces each output by the transform's function of it, where that is known.
void ConvertOutputs(Session& session, const Transform& transform);

}  // namespace graft
