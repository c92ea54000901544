// Keeps one miss for each node of the model, and in the end ranks and groups them.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "tools/explain/replay.h"

namespace graft::explain {

class MissCollector {
 public:
  // `at` is the lineage of the only node of interest, or none.
  explicit MissCollector(NodeId at) : at_(at) {}

  // Records that the rule fires at a node, which then has no miss.
  void AddFiring(const TracedAttempt& traced);
  bool Has(NodeId lineage) const { return misses_.contains(lineage); }
  // Replaces the node's miss if it got further.
  void AddMiss(TracedAttempt traced);

  void Finish(WhyReport& explanation);

 private:
  bool IsOfInterest(const TracedAttempt& traced) const;

  NodeId at_;
  std::vector<Firing> fired_;
  std::set<NodeId> fired_at_;
  std::map<NodeId, TracedAttempt> misses_;  // By lineage.
};

}  // namespace graft::explain
