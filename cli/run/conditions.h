// `verify --conditions`: tells what each condition of a rule is there for.
#pragma once

#include "cli/common/command.h"
#include "graft/conditions.h"

namespace graft::cli {

// Prints each verdict as it comes. The listeners of `shared` are not used.
absl::StatusOr<Exit> RunConditions(const RuleSources& sources, const VerifyOptions& shared,
                                   bool quick, bool json);

}  // namespace graft::cli
