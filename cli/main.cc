// Turns whatever can end the process into a message and an exit status.
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "cli/command.h"
#include "cli/output.h"

int main(int argc, char** argv) {
  using graft::cli::PrintError;
  // A closed pipe and a limit on file size become errors of the call that writes.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = graft::cli::RunCommandLine(argc, argv);
    if ((std::fflush(stdout) == 0 && std::ferror(stdout) == 0) || errno == EPIPE) return status;
    PrintError(graft::Invalid("cannot write to standard output: ", std::strerror(errno)));
  } catch (const std::bad_alloc&) {
    PrintError(graft::Invalid("out of memory"));
  } catch (const std::exception& error) {
    PrintError(graft::Invalid("internal error: ", error.what()));
  }
  return graft::cli::kBadInput;
}
