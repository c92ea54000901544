// Runs a plan on a graph.
#pragma once

#include "engine/base/status.h"
#include "engine/ir/graph.h"
#include "engine/run/options.h"
#include "engine/run/plan.h"

namespace graft {

// Runs the plan. Fails with kAborted, naming the rules, if they undo each other or grow the graph
// without end. The graph is then valid, but half done, as it is after Session::Stop with an error.
absl::StatusOr<RewriteReport> Rewrite(Graph& graph, const Plan& plan,
                                      const RewriteOptions& options = {});

}  // namespace graft
