// Stops rules that undo each other or grow the graph without end.
#pragma once

#include "engine/session.h"
#include "engine/status.h"

namespace graft {

// The budget of one phase, in proportion to the graph as the phase finds it.
class RunawayGuard {
 public:
  explicit RunawayGuard(Session& session);

  // Fails with kAborted, naming the rules at fault, once the phase is over its budget.
  absl::Status Check() const;

 private:
  Session& session_;
  size_t first_rewrite_;
  int64_t nodes_at_start_;
  int64_t rewrite_limit_;
  int64_t node_id_limit_;
  int64_t byte_limit_;
};

}  // namespace graft
