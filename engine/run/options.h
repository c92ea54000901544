// What a run is given, and what it reports.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/analysis/assumptions.h"
#include "engine/program/program.h"

namespace graft {

class Observer;
class RewriteGate;

// Returns whether the environment has GRAFT_VERIFY_GRAPHS, as it does in graft's own tests.
bool VerifiesByDefault();

// What a run is to make of the model as a whole.
struct Conversion {
  const Backend* backend = nullptr;  // The nodes are to become legal for this one.
  int version = 0;                   // Unless it is 0, the graph's dialect is to have this version.
  // Globs for the names of the nodes whose element types a change of precision must keep.
  std::vector<std::string> keep_precision;
};

struct RewriteOptions {
  int64_t max_rewrites = INT64_MAX;  // Stop, successfully, after so many.
  // Try every rule at every node, without the automaton or the sieves: the reference that tests
  // compare them with.
  bool unfiltered = false;
  RewriteGate* gate = nullptr;  // It is asked throughout the run.
  Assumptions assumed;
  Conversion conversion;
  // Rules visit the nodes in an order that this seed decides, instead of the file's.
  std::optional<uint64_t> shuffle;

  // Observers do not change what the run does, unless they stop it.
  std::vector<Observer*> observers;
  // Verify the graph after each rewrite and each taking back, and fail if it is broken.
  bool verify = VerifiesByDefault();
};

struct RewriteReport {
  struct RuleCount {
    const Transform* rule;
    int64_t rewrites = 0;
    int64_t refusals = 0;  // Only nodes that are still in the graph count.
    std::string first_refusal;
  };
  int64_t rewrites = 0;
  std::vector<RuleCount> rules;  // The rules that fired or were refused, in file order.
  bool stopped_early = false;    // The run met max_rewrites or Session::Stop.
};

}  // namespace graft
