// Work on whole graphs. rules/common/passes.graft gives each pass its name as a pass.
#pragma once

#include "engine/program/registry.h"

namespace graft {

void RegisterPasses(Registry& registry);

void RemoveDeadNodes(Session& session, const Pass& pass);
void MergeCommonSubexpressions(Session& session, const Pass& pass);
// Merges the node with a twin among the nearest users of its operands, and returns whether it did.
bool MergeWithTwin(Session& session, const Pass& pass, NodeId node);
void FoldConstantSubgraphs(Session& session, const Pass& pass);
void MergeEqualConstants(Session& session, const Pass& pass);
void MergeEqualShapeValues(Session& session, const Pass& pass);
void ExtractConstants(Session& session, const Pass& pass);

// Replaces each node whose operator has a `means` clause by what that builds.
void ExpandMeanings(Session& session, const Pass& pass);
absl::Status ExpandMeaningAt(Session& session, const Pass& pass, NodeId node);

// Gives the graph the version that the run's Conversion asks for.
void SetOpset(Session& session, const Pass& pass);
// Unless the Conversion asks for a version, raises it to the newest that the pass's function gives
// for any node. Nothing changes if it gives no number for some node, or one cannot be converted.
void RaiseOpset(Session& session, const Pass& pass);

// Inlines known branches. The pass's function, of a node with two subgraphs, gives the boolean
// that makes it run the first rather than the second. Where that is a constant, the node becomes a
// copy of that subgraph.
void InlineBranches(Session& session, const Pass& pass);
void InlineFunctions(Session& session, const Pass& pass);
// Takes the known branch of each conditional that is spelled with Switch and Merge.
void FoldSwitches(Session& session, const Pass& pass);

// Changes the type of each input for which the pass's first function, of a value of the old
// type, is known. The second function turns a value of the new type back.
void ConvertInputs(Session& session, const Pass& pass);
// Replaces each output by the pass's function of it, where that is known.
void ConvertOutputs(Session& session, const Pass& pass);

}  // namespace graft
