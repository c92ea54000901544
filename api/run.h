// A host's options for a run as the driver's and the tools'. The commands that look inside a run
// use these too.
#pragma once

#include "api/bridge.h"
#include "driver/run.h"
#include "graft/apply.h"
#include "tools/compare/compare_results.h"

namespace graft_v1 {

// Opens the run that `options` ask for on this model, without any that watch it.
absl::StatusOr<graft::RunSetup> SetUpRun(const Model& model, const ApplyOptions& options);

// Returns how to compare the model, as it is now, with what `run` makes of it. Seeded inputs keep
// to the run's assumptions.
absl::StatusOr<graft::CompareOptions> SetUpCheck(const Model& model, const CheckOptions& options,
                                                 const graft::RunSetup& run);

ResultCheck CheckOf(const graft::Comparison& comparison, bool allow_unchecked);
std::vector<ResultCheck::Trial> TrialsOf(const std::vector<graft::Comparison::Trial>& trials);

}  // namespace graft_v1
