// Applies the rules of one phase until none fires.
#pragma once

#include "engine/run/plan.h"
#include "engine/run/runaway.h"
#include "engine/run/session.h"

namespace graft {

// Visits the nodes in the order in which they were read, or shuffled, and after each rewrite those
// that it may have changed. Stops early, successfully, at the session's limit.
absl::Status RunToFixpoint(Session& session, const Plan::Phase& phase, RunawayGuard& guard);

}  // namespace graft
