// Calling a host's code, which may throw anything.
#pragma once

#include <functional>
#include <string>

#include "engine/base/host_hooks.h"
#include "engine/base/status.h"
#include "graft/hooks.h"

namespace graft {
class Registry;
}

namespace graft_v1 {

// Returns whether the status is NoAnswer or IllTyped, rather than an error with the same code.
bool IsAnswer(const absl::Status& status);

// Returns `call()`. What that throws becomes a HookFailure, whose message calls the hook `who`.
template <typename Call>
auto CallHook(const std::string& who, Call call) -> decltype(call()) {
  try {
    return call();
  } catch (const graft::HookFailure&) {
    throw;  // This is the failure of another hook, which this one asked.
  } catch (const std::exception& error) {
    throw graft::HookFailure(graft::Cat(who, " threw: ", error.what()));
  } catch (...) {
    throw graft::HookFailure(graft::Cat(who, " threw an exception"));
  }
}

// Calls a host's listener, unless it is null or `failure` is already an error. What it throws
// becomes `failure`, whose message calls the listener `who`.
template <typename Event>
void CallListener(std::string_view who, const std::function<void(Event)>& listener,
                  std::type_identity_t<Event> event, absl::Status& failure) {
  if (!listener || !failure.ok()) return;
  try {
    listener(event);
  } catch (const std::exception& error) {
    failure = absl::InternalError(graft::Cat(who, " threw: ", error.what()));
  } catch (...) {
    failure = absl::InternalError(graft::Cat(who, " threw: an exception"));
  }
}

// Returns `work()`, or the failure of a hook that it called outside a run of rules.
template <typename Work>
auto CatchingHookFailure(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const graft::HookFailure& failure) {
    return absl::InternalError(failure.what());
  }
}

// Registers a host's pass, so that `pass name` finds it.
void AddHostPass(graft::Registry& registry, const std::string& name,
                 std::shared_ptr<const Hooks::PassFunction> pass);

}  // namespace graft_v1
