// Ending a run when a host's hook fails.
#pragma once

#include "engine/base/host_hooks.h"
#include "engine/run/session.h"

namespace graft {

// Returns `work()`, which is done for `transform`. If a hook fails within it, the run is stopped
// with an error that names both, and the answer is false, so that the caller takes its transaction
// back.
template <typename Work>
bool UnlessHookFails(Session& session, const Transform& transform, Work work) {
  try {
    return work();
  } catch (const HookFailure& failure) {
    session.Stop(absl::InternalError(Cat("in `", transform.name, "`: ", failure.what())));
    return false;
  }
}

}  // namespace graft
