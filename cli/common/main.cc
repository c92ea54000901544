// Turns whatever can end the process into a message and an exit status.
#include <malloc.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "cli/common/command.h"
#include "cli/common/output.h"
#include "engine/base/host_hooks.h"
#include "engine/base/huge_pages.h"

namespace {

// Called `circle2circle`, as through a link, the program is that command.
std::vector<char*> Arguments(int argc, char** argv) {
  static char command[] = "circle2circle";
  std::vector<char*> words(argv, argv + argc);
  if (argc > 0 && std::filesystem::path(argv[0]).filename() == command &&
      (argc == 1 || std::strcmp(argv[1], "--version") != 0))
    words.insert(words.begin() + 1, command);
  return words;
}

// Models are mapped, so this is how a failure to read one shows.
void FileShrank(int /*signal*/) {
  static constexpr char kMessage[] = "graft: error: an input file shrank or became unreadable\n";
  [[maybe_unused]] const ssize_t count = write(STDERR_FILENO, kMessage, sizeof kMessage - 1);
  _exit(graft::cli::kBadInput);
}

// A run would spend a tenth of its time or more on faulting its heap in page by page, and on
// finding those pages again. So the start of the heap is asked for at once, in huge pages, and left
// with the allocator. Only what is used of it takes memory.
void PrepareHeap() {
  constexpr int kRoom = 256 << 20;
  mallopt(M_TRIM_THRESHOLD, 2 * kRoom);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // The most that glibc allows.
  mallopt(M_MXFAST, 0);  // Merging small free blocks later, all at once, misses the cache at each.
  mallopt(M_MMAP_MAX, 0);
  char* room = static_cast<char*>(std::malloc(kRoom));
  mallopt(M_MMAP_MAX, 65536);  // glibc's default.
  if (room == nullptr) return;
  graft::PreferHugePages(room, kRoom);
  // What lies before the first huge page is kept, and never touched.
  [[maybe_unused]] static void* volatile lead =
      std::realloc(room, graft::BytesToHugePage(room) + 1);
}

}  // namespace

int main(int argc, char** argv) {
  using graft::cli::PrintError;
  PrepareHeap();
  // A closed pipe and a limit on file size become errors of the call that writes.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, FileShrank);
  try {
    std::vector<char*> words = Arguments(argc, argv);
    const int status = graft::cli::RunCommandLine(static_cast<int>(words.size()), words.data());
    if ((std::fflush(stdout) == 0 && std::ferror(stdout) == 0) || errno == EPIPE) return status;
    PrintError(graft::Invalid("cannot write to standard output: ", std::strerror(errno)));
  } catch (const std::bad_alloc&) {
    PrintError(graft::Invalid("out of memory"));
  } catch (const graft::HookFailure& failure) {  // The tools of cli/inspect/ let it pass.
    PrintError(graft::Invalid(failure.what()));
  } catch (const std::exception& error) {
    PrintError(graft::Invalid("internal error: ", error.what()));
  }
  return graft::cli::kBadInput;
}
