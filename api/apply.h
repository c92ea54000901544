// Applying rules, with the engine's own options within reach of the program's debugging flags.
#pragma once

#include <absl/functional/function_ref.h>

#include "engine/run/rewriter.h"
#include "graft/apply.h"

namespace graft_v1 {

// Calls graft::Rewrite once, with options that it may add to.
using Runner = absl::FunctionRef<absl::StatusOr<graft::RewriteReport>(
    graft::Graph&, const graft::Plan&, const graft::RewriteOptions&)>;

// The public Apply is this, with graft::Rewrite itself.
absl::StatusOr<Report> Apply(Model& model, const ApplyOptions& options, Runner run);

}  // namespace graft_v1
