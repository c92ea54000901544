// Shorthands for absl::Status.
#pragma once

#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include "engine/base/text.h"

namespace graft {

// Makes an error for when the input is at fault: a bad file, an ill-typed node, an index out of
// range.
template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(Cat(parts...));
}

// Makes an error for when the input may be fine, but graft cannot handle it.
template <typename... Parts>
absl::Status Unsupported(const Parts&... parts) {
  return absl::UnimplementedError(Cat(parts...));
}

// Returns `status` with "context: " before its message.
inline absl::Status InContext(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  absl::Status longer(status.code(), Cat(context, ": ", status.message()));
  status.ForEachPayload([&](absl::string_view name, const absl::Cord& payload) {
    if (std::string_view(name.data(), name.size()).starts_with("graft/cause/"))
      longer.SetPayload(name, payload);
  });
  return longer;
}

}  // namespace graft

#define GRAFT_TRY(expression)                                           \
  do {                                                                  \
    if (absl::Status graft_status = (expression); !graft_status.ok()) { \
      return graft_status;                                              \
    }                                                                   \
  } while (false)

// GRAFT_ASSIGN(Type name, expression) unwraps an absl::StatusOr, or returns its error.
#define GRAFT_ASSIGN(target, expression) \
  GRAFT_ASSIGN_VIA(GRAFT_PASTE(graft_result_, __LINE__), target, expression)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` and `result` are declarations.
#define GRAFT_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                        \
  if (!result.ok()) return result.status();          \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define GRAFT_PASTE(a, b) GRAFT_PASTE_EXPANDED(a, b)
#define GRAFT_PASTE_EXPANDED(a, b) a##b
