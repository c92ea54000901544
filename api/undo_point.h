// A transaction on a model that also covers the outputs of its main graph.
#pragma once

#include <vector>

#include "api/context.h"

namespace graft_v1 {

// Restores the model when it is destroyed, unless Keep has been called.
class UndoPoint {
 public:
  explicit UndoPoint(Context& context)
      : context_(context),
        exit_(context.graph().region(graft::Graph::kMain).exit),
        ports_(context.graph().region(graft::Graph::kMain).ports),
        mark_(context.graph().Begin()) {}
  UndoPoint(const UndoPoint&) = delete;
  UndoPoint& operator=(const UndoPoint&) = delete;

  ~UndoPoint() {
    graft::Graph& graph = context_.graph();
    context_.ForgetFacts();
    if (!kept_) {
      graph.RollBack(mark_);
      graph.mutable_region(graft::Graph::kMain).exit = exit_;
      graph.mutable_region(graft::Graph::kMain).ports = std::move(ports_);
      absl::erase_if(context_.host_ids,
                     [this](const auto& entry) { return entry.first.index >= mark_.nodes; });
    }
    graph.Commit();
  }

  void Keep() { kept_ = true; }
  const graft::Graph::Mark& mark() const { return mark_; }

 private:
  Context& context_;
  graft::NodeId exit_;
  std::vector<graft::Port> ports_;
  graft::Graph::Mark mark_;
  bool kept_ = false;
};

}  // namespace graft_v1
