// Which nodes of the graph, as a run found it, each node of the result came from.
//
// While the run lasts only ids are logged. Afterwards each rewrite hands on its matched nodes'
// origins: a new node takes those of the matched nodes of its own operator, so that a Transpose
// which sinks through a network does not collect all that it passes. The other matched nodes go to
// the nodes of new operators, or, if there are none, to all new nodes. Where a matched node takes
// the place of others, as in a merge, it gains theirs. A constant has no origins.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/ir/graph.h"

namespace graft {

class OriginLog {
 public:
  // By node id. Each list rises, and is empty for an erased node. A node that no rewrite touched
  // is its own origin. `graph` is as the run left it; its erased nodes keep their names.
  std::vector<std::vector<NodeId>> Resolve(const Graph& graph) const;

  // ---- For the session.

  void Start(const Graph& graph) { *this = {}, first_new_ = graph.node_limit(); }
  // The nodes from `first_built` on are the rewrite's. `heir` is the old node, if any, that takes
  // the root's uses.
  void Add(std::span<const NodeId> matched, uint32_t first_built, uint32_t limit, NodeId heir) {
    for (const NodeId node : matched) matched_.push_back(node);
    rewrites_.push_back({static_cast<uint32_t>(matched_.size()), first_built, limit, heir});
  }
  void Truncate(size_t rewrites) {
    rewrites_.resize(rewrites);
    matched_.resize(rewrites_.empty() ? 0 : rewrites_.back().matched_end);
  }

 private:
  struct Logged {
    uint32_t matched_end;
    uint32_t first_built;
    uint32_t built_end;
    NodeId heir;
  };

  uint32_t first_new_ = 0;
  std::vector<Logged> rewrites_;
  std::vector<NodeId> matched_;
};

}  // namespace graft
