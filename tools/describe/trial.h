// Changes to a graph that last only as long as a scope, even if a host's hook throws.
#pragma once

#include "engine/ir/graph.h"

namespace graft::why {

class Trial {
 public:
  explicit Trial(Graph& graph) : graph_(graph), start_(graph.Begin()) {}
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial() {
    graph_.RollBack(start_);
    graph_.Commit();
  }

  const Graph::Mark& start() const { return start_; }

 private:
  Graph& graph_;
  Graph::Mark start_;
};

}  // namespace graft::why
