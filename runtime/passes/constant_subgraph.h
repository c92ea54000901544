// A connected set of nodes that depend on constants alone, and which of its results to store.
#pragma once

#include <cstdint>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include "engine/ir/graph.h"

namespace graft {

// Returns the values from outside the node that it or its subgraphs use.
std::vector<ValueId> InputsOf(const Graph& graph, NodeId node);

class ConstantSubgraph {
 public:
  // The size of a value that cannot be stored at all.
  static constexpr int64_t kTooLarge = int64_t{1} << 40;

  // `nodes` are of one region, in an order that can run.
  ConstantSubgraph(const Graph& graph, std::vector<NodeId> nodes);

  const std::vector<NodeId>& nodes() const { return nodes_; }

  // An allowance is what the file can afford for one subgraph.
  struct Allowance {
    int64_t growth = 0;
    int64_t copy = 0;  // The part of `growth` for a second copy of constants that stay.
  };
  struct Choice {
    std::vector<ValueId> stored;
    int64_t growth = 0;
  };

  // Returns the results to replace by constants: all that are used outside, if the file can afford
  // that. Otherwise the node with the largest stays, its inputs are stored instead, and so on.
  Choice Choose(absl::FunctionRef<int64_t(ValueId)> bytes_of, Allowance allowance) const;
  // Returns the nodes that it takes to compute these results, in order.
  std::vector<NodeId> Upstream(const std::vector<ValueId>& results) const;

 private:
  class Account;

  // Returns whether the use is by one of the nodes, or within one.
  bool Holds(UseId use) const;
  bool IsUsedOutside(ValueId value) const;

  const Graph& graph_;
  std::vector<NodeId> nodes_;
  absl::flat_hash_set<NodeId> members_;
};

}  // namespace graft
