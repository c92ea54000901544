// Stops rules that undo each other or grow the graph without end.
#pragma once

#include "engine/base/status.h"
#include "engine/run/session.h"

namespace graft {

// The budget of one phase, in proportion to the graph as the phase finds it. A phase that has
// shrunk the graph by a hundredth gets a new one, which cannot go on for ever.
class RunawayGuard {
 public:
  explicit RunawayGuard(Session& session);

  // Fails with kAborted, naming the rules at fault, once the phase is over its budget.
  absl::Status Check() {
    const bool within = session_.history().size() <= rewrite_limit_ &&
                        session_.graph().node_limit() <= node_id_limit_ &&
                        session_.bytes_computed() <= byte_limit_;
    return within ? absl::OkStatus() : RenewOrFail();
  }

 private:
  void Renew();
  absl::Status RenewOrFail();

  Session& session_;
  size_t first_rewrite_;
  int64_t nodes_at_start_ = 0;  // The graph's nodes when this budget began.
  size_t rewrite_limit_ = 0;
  int64_t node_id_limit_ = 0;
  int64_t byte_limit_ = 0;
};

}  // namespace graft
