#include "tests/support/folder.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "formats/file.h"
#include "tests/support/support.h"

namespace graft::testing {

namespace fs = std::filesystem;

Folder::Folder() : root_(fs::temp_directory_path() / "graft-test-XXXXXX") {
  if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot make " + root_);
  fs::create_directory(Path(""));
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Folder::Write(std::string_view name, std::string_view content) const {
  fs::create_directories(fs::path(Path(name)).parent_path());
  if (!WriteFile(Path(name), content).ok()) throw std::runtime_error("cannot write " + Path(name));
  return Path(name);
}

std::string Folder::Read(std::string_view name) const {
  return std::string(Must(MappedFile::Open(Path(name)))->bytes());
}

std::vector<std::string> Folder::Names() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(Path(""))) {
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(Path("")));
  }
  std::ranges::sort(names);
  return names;
}

RunResult Folder::Run(const std::vector<std::string>& args) const {
  return Spawn(GRAFT_PROGRAM, args);
}

RunResult Folder::Shell(std::string_view line) const {
  return Spawn("/bin/sh", {"-c", Cat(R"(graft() { "$0" "$@"; }; )", line), GRAFT_PROGRAM});
}

RunResult Folder::Spawn(const char* program, const std::vector<std::string>& args) const {
  std::vector<char*> argv = {const_cast<char*>(program)};
  for (const std::string& arg : args) argv.push_back(const_cast<char*>(arg.c_str()));
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, Path("").c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "../out", O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "../err", O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  pid_t child = 0;
  int status = 0;
  const int error = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0 || waitpid(child, &status, 0) < 0) throw std::runtime_error("cannot run graft");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), Read("../out"),
          Read("../err")};
}

}  // namespace graft::testing
