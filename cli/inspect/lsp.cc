// `lsp`: the language server, on standard input and output.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "api/sources.h"
#include "cli/common/command.h"
#include "tools/lsp/server.h"

namespace graft::cli {
namespace {

class Lsp final : public Command {
  void Declare(Flags& flags) override {
    flags.Add("--stdio", stdio_, "Changes nothing; some editors pass it");
  }

  absl::StatusOr<Exit> Run() override {
    // Plugins come from the command line alone. A folder that is opened can set the settings.
    GRAFT_ASSIGN(const LoadRequest request, graft_v1::RequestFor(Sources({})));
    // What a plugin prints goes to the log, where it cannot break a message.
    const int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
      return Invalid("cannot write to standard output: ", std::strerror(errno));
    return lsp::Serve(STDIN_FILENO, output, request.registry) ? kSuccess : kFinding;
  }

  bool stdio_ = false;
};

const Registration<Lsp> kLsp(190, "lsp", "Serve an editor, by the Language Server Protocol",
                             R"(  graft lsp
  graft lsp --plugin ./my_hooks.so

An editor starts this command, and names a model in its settings. See docs/editors.md.)");

}  // namespace
}  // namespace graft::cli
