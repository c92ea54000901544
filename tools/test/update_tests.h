// Rewrites the expectations of `test` blocks.
#pragma once

#include <string>
#include <vector>

#include "engine/base/status.h"
#include "engine/program/registry.h"

namespace graft {

struct UpdatedTests {
  std::string text;                // The whole file.
  std::vector<std::string> names;  // The names of the tests that changed.
};

// Makes each failing test of the file expect what its rules give, if it then passes for all its
// targets. So a rewrite that changes results is never accepted. All else, comments included, stays.
absl::StatusOr<UpdatedTests> UpdateTests(const std::string& path,
                                         const std::shared_ptr<const Registry>& registry);

}  // namespace graft
