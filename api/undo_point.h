// A transaction on a model, which also covers what its context keeps about the graph.
#pragma once

#include "api/context.h"

namespace graft_v1 {

// Restores the model when it is destroyed, unless Keep has been called.
class UndoPoint {
 public:
  explicit UndoPoint(Context& context) : context_(context), transaction_(context.graph()) {}

  ~UndoPoint() {
    context_.ForgetFacts();
    if (kept_) {
      transaction_.Commit();
      return;
    }
    absl::erase_if(context_.host_ids,
                   [this](const auto& entry) { return entry.first.index >= mark().nodes; });
  }

  void Keep() { kept_ = true; }
  const graft::Graph::Mark& mark() const { return transaction_.start(); }

 private:
  Context& context_;
  graft::Transaction transaction_;
  bool kept_ = false;
};

}  // namespace graft_v1
