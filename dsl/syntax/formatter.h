// Formats rule files and graph text.
#pragma once

#include <string>

#include "dsl/syntax/diagnostics.h"
#include "engine/base/source.h"
#include "engine/base/status.h"

namespace graft {

// Sets the spaces, the indentation and the blank lines. Tokens, comments and line breaks stay, and
// formatting the result changes nothing. A path that ends in `.graph` holds graph text, and any
// other rules. Only the syntax must be right; the error's message repeats the diagnostics.
absl::StatusOr<std::string> FormatSource(SourceFile file, Diagnostics& diagnostics);

}  // namespace graft
