// An error that says which strings a parameter accepts, in a form that a program can read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/strings/cord.h>
#include <absl/strings/str_split.h>

#include "engine/base/status.h"

namespace graft {

template <typename Strings>
absl::Status WithAccepted(absl::Status status, std::string_view name, const Strings& accepted) {
  // Not Cord(std::string&&): clang 18 and later mangle it unlike the g++ that built Abseil.
  const std::string lines = Join(accepted, "\n");
  status.SetPayload(Cat("graft/accepted/", name), absl::Cord(absl::string_view(lines)));
  return status;
}

// Returns the accepted strings, or none unless `status` is such an error about the parameter
// `name`.
inline std::vector<std::string> AcceptedFor(const absl::Status& status, std::string_view name) {
  const auto payload = status.GetPayload(Cat("graft/accepted/", name));
  if (!payload) return {};
  return absl::StrSplit(std::string(*payload), '\n');
}

}  // namespace graft
