// A temporary folder, and running the program in it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graft::testing {

struct RunResult {
  int exit;  // Negative for a signal.
  std::string out;
  std::string err;
};

class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  std::string Path(std::string_view name) const { return root_ + "/files/" + std::string(name); }
  // Makes the folders on the way, and returns the path.
  std::string Write(std::string_view name, std::string_view content) const;
  std::string Read(std::string_view name) const;
  // Its files, at any depth, sorted.
  std::vector<std::string> Names() const;

  // Runs `graft` with the folder as its working directory.
  RunResult Run(const std::vector<std::string>& args) const;
  // Runs a line of the shell there, in which `graft` is the program.
  RunResult Shell(std::string_view line) const;

 private:
  RunResult Spawn(const char* program, const std::vector<std::string>& args) const;

  std::string root_;
};

}  // namespace graft::testing
