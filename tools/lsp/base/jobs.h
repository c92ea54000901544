// Runs work in child processes. So it can be ended at any moment, it never holds up the server, and
// neither a plugin that crashes nor a model that is overwritten while it is mapped ends the server.
// The server has one thread, which makes forking safe.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/status.h"
#include "tools/lsp/base/connection.h"

namespace graft::lsp {

using Emit = std::function<void(std::string_view message)>;

struct Job {
  std::string kind;     // Only a few jobs of one kind run at once, and the others wait.
  bool urgent = false;  // The user waits for it while typing, so other work yields to it.
  // Is called in the child, perhaps much later. It must own what it reads.
  std::function<absl::Status(const Emit&)> work;
  // These are called in the server: for each message, and then once, unless the job is cancelled.
  std::function<void(const std::string& message)> heard;
  std::function<void(const absl::Status&)> ended;
};

class Jobs {
 public:
  using Id = int64_t;  // It is never 0.

  Jobs() = default;
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  ~Jobs();

  // No callback is called before this returns.
  Id Add(Job job);
  // Does nothing if the job has ended.
  void Cancel(Id id);

  // Starts the jobs whose turn it is.
  void Launch();
  // Returns what to poll for, and takes the result.
  std::vector<pollfd> Wanted() const;
  void Hear(const pollfd& ready);

 private:
  struct Entry {
    Job job;
    pid_t child = 0;  // 0 while it waits.
    int pipe = -1;
    MessageReader reader;
    absl::Status status;
  };

  absl::Status Spawn(Entry& entry);
  // Closes the pipe. Returns how the child ended.
  static absl::Status Reap(const Entry& entry);

  std::map<Id, Entry> entries_;
  std::vector<pid_t> killed_;  // These have yet to be waited for.
  Id last_ = 0;
};

}  // namespace graft::lsp
