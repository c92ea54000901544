// Z3, which is loaded when it is first asked, and spoken to in SMT-LIB.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "engine/base/status.h"

namespace graft::prove {

// One context, for one thread at a time.
class Z3 {
 public:
  Z3() = default;
  ~Z3();
  Z3(const Z3&) = delete;
  Z3& operator=(const Z3&) = delete;

  // Runs the commands, and returns what they print. Fails if Z3 is not installed, or if it has to
  // be stopped. The next commands then start afresh.
  absl::StatusOr<std::string> Run(const std::string& commands);

 private:
  void Watch(const std::stop_token& stop);

  void* context_ = nullptr;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  int64_t runs_ = 0;  // Is odd during a run.
  bool is_interrupted_ = false;
  std::jthread watchdog_;
};

}  // namespace graft::prove
