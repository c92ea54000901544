// Ending a run when a host's hook fails.
#pragma once

#include "engine/host_hooks.h"
#include "engine/session.h"

namespace graft {

// `work()`, which is done for `knob`. If a hook fails within it, the run is stopped with an error
// that names both, and the answer is false, so that the caller takes its transaction back.
template <typename Work>
bool UnlessHookFails(Session& session, const Knob& knob, Work work) {
  try {
    return work();
  } catch (const HookFailure& failure) {
    session.Stop(absl::InternalError(Cat("in `", knob.name, "`: ", failure.what())));
    return false;
  }
}

}  // namespace graft
