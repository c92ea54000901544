// A host's options as the engine's.
#pragma once

#include <memory>

#include "driver/constraints.h"
#include "engine/run/rewriter.h"
#include "graft/apply.h"

namespace graft_v1 {

// The rules that `options` choose for this model.
absl::StatusOr<graft::Plan> PlanFor(const Model& model, const ApplyOptions& options);

struct EngineOptions {
  static absl::StatusOr<EngineOptions> For(const Model& model, const ApplyOptions& options);

  graft::RewriteOptions rewrite;
  std::unique_ptr<graft::SkippedNodes> skipped;  // Its gate, if any.
};

}  // namespace graft_v1
