// Makes many steps of a rule in one rewrite, where each step would build a wide node anew.
//
// Two forms of rule only pass a list of operands on, and so can be composed with themselves:
//   a splice   Op(before..., a, b, after...) => Op(before..., c, after...)
//   an append  Outer(Op(items...), a) => Op(items..., c)
#pragma once

#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/match/binder.h"

namespace graft {

// One attempt at a rule, within the caller's transaction.
struct WideAttempt {
  const Rule& rule;
  int version;
  Facts& facts;
  Builder& builder;
  Binder& binder;
  Frame& frame;  // It is the binder's, and holds the bindings for `replace`.
  // Returns whether a rewrite may involve the node.
  absl::FunctionRef<bool(NodeId)> allows;
  // Carries out the rule's replacement for these nodes, and returns whether that worked.
  absl::FunctionRef<bool(const std::vector<Matched>&)> replace;
};

// If the rule is a splice, makes it at all the places among the root's operands that do not
// overlap, and returns whether there are any. Returns nothing, and leaves the graph as it was, if
// the rule is no splice or the rewrite is refused.
std::optional<bool> SpliceEverywhere(const WideAttempt& attempt, NodeId root);

// If the rule is an append, which has just `matched`, and the root's only user is a further one,
// makes all that follow each other so and returns true. Otherwise it changes nothing.
bool AppendAll(const WideAttempt& attempt, const std::vector<Matched>& matched);

}  // namespace graft
