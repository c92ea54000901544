// Runs a plan on a graph.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "engine/graph.h"
#include "engine/plan.h"
#include "engine/status.h"

namespace graft {

class Overseer;

struct RewriteOptions {
  int64_t max_rewrites = INT64_MAX;  // Stop, successfully, after so many.
  // Try every rule at every node, without the automaton: the reference that tests compare it with.
  bool unfiltered = false;
  Overseer* overseer = nullptr;  // Of the whole run.
  // Bounds that the caller promises for inputs of the main graph.
  std::vector<std::pair<ValueId, Range>> input_ranges;
};

struct RewriteReport {
  struct RuleCount {
    const Knob* rule;
    int64_t rewrites = 0;
    int64_t refusals = 0;  // Of nodes that are still in the graph.
    std::string first_refusal;
  };
  int64_t rewrites = 0;
  std::vector<RuleCount> rules;  // Those that fired or were refused, in file order.
  bool stopped_early = false;    // By max_rewrites.
};

// Fails with kAborted, naming the rules, if they undo each other or grow the graph without end.
// The graph is then valid, but half done.
absl::StatusOr<RewriteReport> Rewrite(Graph& graph, const Plan& plan,
                                      const RewriteOptions& options = {});

}  // namespace graft
