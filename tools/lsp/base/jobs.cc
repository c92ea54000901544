#include "tools/lsp/base/jobs.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "engine/base/host_hooks.h"

namespace graft::lsp {
namespace {

constexpr int kAtOnce = 2;
constexpr int kNiceness = 5;

// The first byte of what a child sends.
constexpr char kMessage = 'm';
constexpr char kFailure = 'f';

void SendToServer(int pipe, char kind, std::string_view text) {
  MessageWriter writer(pipe);
  writer.Send(Cat(kind, text));
  if (!writer.Flush(/*patience_ms=*/-1)) _exit(1);
}

absl::Status Catching(const Job& job, const Emit& emit) {
  try {
    return job.work(emit);
  } catch (const std::bad_alloc&) {
    return Invalid("out of memory");
  } catch (const HookFailure& failure) {
    return Invalid(failure.what());
  } catch (const std::exception& error) {
    return Invalid("internal error: ", error.what());
  } catch (...) {
    return Invalid("a plugin threw an exception");
  }
}

[[noreturn]] void RunChild(const Job& job, int pipe, pid_t server) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != server) _exit(1);
  if (!job.urgent) setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kNiceness);
  const absl::Status status =
      Catching(job, [pipe](std::string_view message) { SendToServer(pipe, kMessage, message); });
  if (!status.ok()) SendToServer(pipe, kFailure, std::string(status.message()));
  _exit(0);
}

absl::Status CannotStart() { return Invalid("cannot start a process: ", std::strerror(errno)); }

}  // namespace

Jobs::~Jobs() {
  while (!entries_.empty()) Cancel(entries_.begin()->first);
  for (const pid_t child : killed_) waitpid(child, nullptr, 0);
}

Jobs::Id Jobs::Add(Job job) {
  entries_[++last_].job = std::move(job);
  return last_;
}

void Jobs::Cancel(Id id) {
  const auto taken = entries_.extract(id);
  if (taken.empty() || taken.mapped().child == 0) return;
  kill(taken.mapped().child, SIGKILL);
  close(taken.mapped().pipe);
  killed_.push_back(taken.mapped().child);
}

absl::Status Jobs::Spawn(Entry& entry) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return CannotStart();
  const pid_t server = getpid();
  const pid_t child = fork();
  if (child == 0) RunChild(entry.job, ends[1], server);
  absl::Status status = child < 0 ? CannotStart() : absl::OkStatus();
  close(ends[1]);
  if (child < 0) {
    close(ends[0]);
    return status;
  }
  entry.child = child;
  entry.pipe = ends[0];
  return status;
}

void Jobs::Launch() {
  std::erase_if(killed_, [](pid_t child) { return waitpid(child, nullptr, WNOHANG) != 0; });
  std::map<std::string, int> running;
  for (const auto& [id, entry] : entries_) running[entry.job.kind] += entry.child != 0;
  // A callback may add and cancel jobs.
  for (auto next = entries_.begin(); next != entries_.end();) {
    const Id id = next->first;
    Entry& entry = next->second;
    if (entry.child == 0 && running[entry.job.kind] < kAtOnce) {
      if (const absl::Status status = Spawn(entry); status.ok())
        ++running[entry.job.kind];
      else
        entries_.extract(id).mapped().job.ended(status);
    }
    next = entries_.upper_bound(id);
  }
}

std::vector<pollfd> Jobs::Wanted() const {
  std::vector<pollfd> wanted;
  for (const auto& [id, entry] : entries_) {
    if (entry.child != 0) wanted.push_back({entry.pipe, POLLIN});
  }
  return wanted;
}

absl::Status Jobs::Reap(const Entry& entry) {
  close(entry.pipe);
  int status = 0;
  waitpid(entry.child, &status, 0);
  if (WIFSIGNALED(status)) return Invalid("the work was cut short: ", strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) return Invalid("the work was cut short; see the server's log");
  return entry.status;
}

void Jobs::Hear(const pollfd& ready) {
  const auto found =
      std::ranges::find(entries_, ready.fd, [](const auto& each) { return each.second.pipe; });
  if (ready.revents == 0 || found == entries_.end()) return;
  const Id id = found->first;
  Entry& entry = found->second;
  const bool goes_on = entry.reader.ReadFrom(entry.pipe);
  while (const auto message = entry.reader.Next()) {
    const std::string& text = message->value();
    if (text[0] == kFailure) {
      entry.status = Invalid(text.substr(1));
      continue;
    }
    const auto heard = entry.job.heard;  // It may cancel its own job.
    heard(text.substr(1));
    if (!entries_.contains(id)) return;
  }
  if (goes_on) return;
  const auto taken = entries_.extract(id);
  taken.mapped().job.ended(Reap(taken.mapped()));
}

}  // namespace graft::lsp
