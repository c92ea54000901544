// A stored trace, read back for people.
#pragma once

#include <string>

#include "engine/base/status.h"

namespace graft::cli {

// Returns whether the file's content is that of a trace.
bool IsTrace(const std::string& path);

// Returns each event as text, with rewrites as the diffs that `step` shows.
absl::StatusOr<std::string> TraceText(const std::string& path);

}  // namespace graft::cli
