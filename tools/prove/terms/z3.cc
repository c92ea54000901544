#include "tools/prove/terms/z3.h"

#include <dlfcn.h>

namespace graft::prove {
namespace {

struct Library {
  // It is never closed, since contexts on other threads may outlive any one owner.
  void* handle = dlopen("libz3.so.4", RTLD_NOW | RTLD_LOCAL);

  template <typename Function>
  Function* Find(const char* name) const {
    return handle != nullptr ? reinterpret_cast<Function*>(dlsym(handle, name)) : nullptr;
  }

  void* (*make_context)(void* config) = Find<void*(void*)>("Z3_mk_context");
  void (*delete_context)(void*) = Find<void(void*)>("Z3_del_context");
  void (*interrupt)(void*) = Find<void(void*)>("Z3_interrupt");
  void (*set_error_handler)(void*, void*) = Find<void(void*, void*)>("Z3_set_error_handler");
  const char* (*run)(void*,
                     const char*) = Find<const char*(void*, const char*)>("Z3_eval_smtlib2_string");
};

const Library& Loaded() {
  static const Library kLibrary;
  return kLibrary;
}

}  // namespace

// Z3 counts its steps, so that an answer can be repeated. This is for the few of its loops that do
// not count. Its own time limit will not do, as that deadlocks when several threads use it.
void Z3::Watch(const std::stop_token& stop) {
  constexpr std::chrono::seconds kPatience(5);
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const int64_t run = runs_;
    wake_.wait_for(lock, stop, kPatience, [] { return false; });
    if (run % 2 == 0 || run != runs_) continue;
    is_interrupted_ = true;
    Loaded().interrupt(context_);
  }
}

Z3::~Z3() {
  if (context_ != nullptr) Loaded().delete_context(context_);
}

absl::StatusOr<std::string> Z3::Run(const std::string& commands) {
  const Library& library = Loaded();
  if (library.run == nullptr)
    return absl::UnavailableError("it needs Z3, whose libz3.so.4 is in Debian's package libz3-4");
  if (context_ == nullptr) {
    context_ = library.make_context(nullptr);
    library.set_error_handler(context_, nullptr);  // Errors are then printed with the rest.
  }
  if (!watchdog_.joinable())
    watchdog_ = std::jthread([this](const std::stop_token& stop) { Watch(stop); });
  std::unique_lock lock(mutex_);
  ++runs_;
  lock.unlock();
  std::string printed = library.run(context_, commands.c_str());
  lock.lock();
  ++runs_;
  if (!std::exchange(is_interrupted_, false)) return printed;
  library.delete_context(std::exchange(context_, nullptr));
  return absl::DeadlineExceededError("Z3 takes too long");
}

}  // namespace graft::prove
