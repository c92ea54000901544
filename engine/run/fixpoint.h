// Applies the rules of one phase until none fires.
#pragma once

#include "engine/run/plan.h"
#include "engine/run/runaway.h"
#include "engine/run/session.h"

namespace graft {

// Visits the nodes in the order in which they were read, or shuffled, and after each rewrite those
// that it may have changed. Stops early, successfully, at the session's limit.
// With `follows_up`, the phase's passes also act near each rewrite; see PassHook::follow_up.
absl::Status RunToFixpoint(Session& session, const Plan::Phase& phase, RunawayGuard& guard,
                           bool follows_up);

}  // namespace graft
