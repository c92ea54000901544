// Which nodes of the graph, as a run found it, each node of the result came from.
//
// While the run lasts only ids are logged. Afterwards each rewrite hands on its matched nodes'
// origins: a new node takes those of the matched nodes of its own operator, so that a Transpose
// which sinks through a network does not collect all that it passes. The other matched nodes go to
// the nodes of new operators, or, if there are none, to all new nodes. Where a matched node takes
// the place of others, as in a merge, it gains theirs. A constant has no origins.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/ir/graph.h"
#include "engine/run/observer.h"

namespace graft {

class OriginLog final : public Observer {
 public:
  // Returns the origins by node id. Each list rises, and is empty for an erased node. A node that
  // no rewrite touched is its own origin. `graph` is as the run left it; its erased nodes keep
  // their names.
  std::vector<std::vector<NodeId>> Resolve(const Graph& graph) const;

  bool ReadsDetails() const override { return false; }
  void RunBegins(Session& session) override;
  void Rewrote(Session& session, const RewriteEvent& event) override;
  void TookBack(Session& session, size_t kept, TakenBack why) override;

 private:
  struct Logged {
    uint32_t matched_end;
    uint32_t first_built;
    uint32_t built_end;
    NodeId heir;  // The node, if any, that took the uses of the root.
  };

  uint32_t first_new_ = 0;
  std::vector<Logged> rewrites_;
  std::vector<NodeId> matched_;
};

}  // namespace graft
