// Runs a plan on a graph.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/analysis/assumptions.h"
#include "engine/base/status.h"
#include "engine/ir/graph.h"
#include "engine/run/plan.h"

namespace graft {

class Observer;
class OriginLog;
class RewriteGate;
class Profile;

struct RewriteOptions {
  int64_t max_rewrites = INT64_MAX;  // Stop, successfully, after so many.
  // Try every rule at every node, without the automaton or shortcuts: the reference that tests
  // compare them with.
  bool unfiltered = false;
  RewriteGate* gate = nullptr;  // Of the whole run.
  Assumptions assumed;
  // Rules visit the nodes in an order that this seed decides, instead of the file's.
  std::optional<uint64_t> shuffle;

  // None of these changes what the run does, unless an observer stops it.
  std::vector<Observer*> observers;
  Profile* profile = nullptr;
  OriginLog* origins = nullptr;
};

struct RewriteReport {
  struct RuleCount {
    const Transform* rule;
    int64_t rewrites = 0;
    int64_t refusals = 0;  // Of nodes that are still in the graph.
    std::string first_refusal;
  };
  int64_t rewrites = 0;
  std::vector<RuleCount> rules;  // Those that fired or were refused, in file order.
  bool stopped_early = false;    // By max_rewrites, or by Session::Stop.
};

// Fails with kAborted, naming the rules, if they undo each other or grow the graph without end.
// The graph is then valid, but half done, as it is after Session::Stop with an error.
absl::StatusOr<RewriteReport> Rewrite(Graph& graph, const Plan& plan,
                                      const RewriteOptions& options = {});

}  // namespace graft
