// Loading rule files together with the built-in ones.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "dsl/sema/loader.h"

namespace graft {

// The paths of the built-in files start with this.
inline constexpr char kBuiltInFolder[] = "<built-in>/";

// Returns the files that `paths` name. Each folder stands for the `.graft` files in and below it,
// in the order of their paths.
absl::StatusOr<std::vector<std::string>> RuleFilesIn(std::span<const std::string> paths);

// Returns a request for the built-in files and hooks, and the user's files, which are read from
// disk.
LoadRequest StandardRequest(std::vector<std::string> files);

// Loads the files and folders `paths`, without their tests. `dialects` is as in LoadRequest.
absl::StatusOr<Loaded> LoadRules(std::span<const std::string> paths,
                                 std::vector<std::string> dialects = {});

}  // namespace graft
