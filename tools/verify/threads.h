// Spreads the work of a search over threads.
#pragma once

#include <cstdint>
#include <stop_token>

#include <absl/functional/function_ref.h>

namespace graft::verify {

// Calls `work` on so many threads, or with 0 on one for each core, and waits for them all. An
// exception, such as a plugin's, asks the others to stop, and is then thrown again.
void OnThreads(int64_t threads, absl::FunctionRef<void(const std::stop_token&)> work);

}  // namespace graft::verify
