// Keeps one miss for each node of the model, and in the end ranks and groups them.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "tools/explain/replay.h"

namespace graft::why {

class Findings {
 public:
  // `at` is the lineage of the only node of interest, or none.
  explicit Findings(NodeId at) : at_(at) {}

  // A node at which the rule fires has no miss.
  void AddFiring(const Sighting& sighting);
  bool Has(NodeId lineage) const { return misses_.contains(lineage); }
  // Replaces the node's miss if it got further.
  void AddMiss(Sighting sighting);

  void Finish(Explanation& explanation);

 private:
  bool IsOfInterest(const Sighting& sighting) const;

  NodeId at_;
  std::vector<Firing> fired_;
  std::set<NodeId> fired_at_;
  std::map<NodeId, Sighting> misses_;  // By lineage.
};

}  // namespace graft::why
