// Telling whether a series of rewrites has ended with the graph that it began with.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/ir/graph.h"

namespace graft {

// What can change about a graph's nodes and values. All else is read from the graph, so a
// transaction must stay open while the snapshot is in use: that keeps the erased constants.
class Snapshot {
 public:
  explicit Snapshot(const Graph& graph);

  // Whether the graph has exactly the structure that it had, and no fewer constants. Names, the
  // order of nodes and that of commutative operands do not count.
  bool StillHolds() const;

 private:
  class Classifier;

  const Graph& graph_;
  int64_t node_count_;
  int64_t constant_count_ = 0;
  std::vector<RegionId> top_regions_;
  std::vector<std::vector<NodeId>> nodes_;  // By region, each after those that it uses.
  std::vector<ValueId> operands_;           // By use.
  std::vector<TypeId> declared_types_;      // By value.
};

}  // namespace graft
