#include "tools/verify/threads.h"

#include <algorithm>
#include <exception>
#include <thread>
#include <vector>

namespace graft::verify {

void OnThreads(int64_t threads, absl::FunctionRef<void(const std::stop_token&)> work) {
  constexpr int64_t kMaxThreads = 256;
  std::stop_source stop;
  std::exception_ptr failure;
  const auto run = [&] {
    try {
      work(stop.get_token());
    } catch (...) {
      if (stop.request_stop()) failure = std::current_exception();
    }
  };
  const int64_t count = threads > 0 ? threads : std::thread::hardware_concurrency();
  std::vector<std::jthread> helpers;
  for (int64_t i = 1; i < std::min(count, kMaxThreads); ++i) helpers.emplace_back(run);
  run();
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace graft::verify
