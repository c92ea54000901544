// A stored trace, read back for people.
#pragma once

#include <string>

#include "engine/base/status.h"

namespace graft::cli {

// Tells by the file's content.
bool IsTrace(const std::string& path);

// Each event, with rewrites as the diffs that `step` shows.
absl::StatusOr<std::string> TraceText(const std::string& path);

}  // namespace graft::cli
