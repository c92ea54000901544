#include "driver/rules.h"

#include <algorithm>
#include <filesystem>

#include "formats/file.h"
#include "rules/embedded.h"
#include "runtime/runtime.h"

namespace graft {

namespace fs = std::filesystem;

absl::StatusOr<std::vector<std::string>> RuleFilesIn(std::span<const std::string> paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
      files.push_back(path);
      continue;
    }
    const auto first = std::ssize(files);
    for (fs::recursive_directory_iterator at(path, error), end; !error && at != end;
         at.increment(error)) {
      const bool hidden =
          at->path().filename().string().starts_with('.');  // Editors' lock files and the like.
      if (at->path().extension() == ".graft" && !hidden) files.push_back(at->path().string());
    }
    if (error) return Invalid(path, ": ", error.message());
    if (first == std::ssize(files)) return Invalid(path, ": the folder holds no .graft file");
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

LoadRequest StandardRequest(std::vector<std::string> files) {
  static const auto kRegistry = std::make_shared<const Registry>(StandardRegistry());
  LoadRequest request = {.registry = kRegistry, .paths = std::move(files)};
  for (const EmbeddedFile& file : EmbeddedRules())
    request.built_in.push_back({Cat(kBuiltInFolder, file.path), file.text});
  request.read = [](const std::string& path) -> absl::StatusOr<std::string> {
    GRAFT_ASSIGN(const auto file, MappedFile::Open(path == "-" ? "/dev/stdin" : path));
    return std::string(file->bytes());
  };
  return request;
}

absl::StatusOr<Loaded> LoadRules(std::span<const std::string> paths,
                                 std::vector<std::string> dialects) {
  GRAFT_ASSIGN(std::vector<std::string> files, RuleFilesIn(paths));
  LoadRequest request = StandardRequest(std::move(files));
  request.dialects = std::move(dialects);
  Diagnostics diagnostics;
  return Load(request, diagnostics);
}

}  // namespace graft
