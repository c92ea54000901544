// Which built-in dialects a run has a use for. Loading only those shortens its start.
#pragma once

#include <string>
#include <vector>

#include "driver/selection.h"

namespace graft {

// Returns the value for LoadRequest::dialects. That is empty, which asks for all, unless a look
// at the file settles it. It never fails, and reads nothing from a pipe.
std::vector<std::string> DialectsNeeded(const std::string& model_path, const Selection& selection);

}  // namespace graft
