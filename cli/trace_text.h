// A stored trace, read back for people.
#pragma once

#include <string>

#include "engine/status.h"

namespace graft::cli {

// By the file's content. It reads nothing from a pipe.
bool IsTrace(const std::string& path);

// Each event, with rewrites as the diffs that `step` shows.
absl::StatusOr<std::string> TraceText(const std::string& path);

}  // namespace graft::cli
