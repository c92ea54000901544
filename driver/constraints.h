// What a user tells a run about one model: nodes to spare, and operators to be rid of.
#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "engine/run/session.h"

namespace graft {

// Keeps rewrites away from the nodes whose names match.
class SkippedNodes final : public RewriteGate {
 public:
  // A node without a name goes by that of its first output. Fails if a glob matches nothing.
  static absl::StatusOr<SkippedNodes> Matching(const Graph& graph,
                                               const std::vector<std::string>& globs);

  bool Allows(NodeId node) const override { return !nodes_.contains(node); }
  void Rewrote(std::span<const NodeId> /*nodes*/) override {}

 private:
  absl::flat_hash_set<NodeId> nodes_;
};

// Fails for a name that neither a dialect nor the graph has, unless it names a foreign domain.
absl::Status CheckOperatorNames(const Graph& graph, const std::vector<std::string>& names);
// Returns the nodes of these operators, whose names may be qualified, in all subgraphs and
// functions.
std::vector<NodeId> NodesOfOperators(const Graph& graph, const std::vector<std::string>& names);

}  // namespace graft
