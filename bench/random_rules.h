// A seeded set of tree rules, and a graph in which they have work to do.
#pragma once

#include <cstdint>
#include <string>

namespace graft::bench {

enum class RuleKind : uint8_t {
  kLiterals,    // Rules differ in their operators and in literal parameters.
  kStructure,   // In their operators alone.
  kConditions,  // Like the first, but one literal is tested by a `where`.
  kArithmetic,  // Like the first, with a `where` and a `let` that compute with a parameter.
  kFacts,  // Like the first, with a `where` that asks about the graph through a `fn` and a list.
};

struct Workload {
  std::string rules;
  std::string graph;
};

// About a third of the nodes are instances of a rule. Each rewrite shrinks the graph.
Workload RandomWorkload(RuleKind kind, int rules, int nodes);

}  // namespace graft::bench
