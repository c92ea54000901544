// Showing source text, and other text from users, on a terminal.
#pragma once

#include <string>
#include <string_view>

#include "engine/base/source.h"

namespace graft {

// Returns `text` with spaces for its control characters.
std::string Printable(std::string_view text);

// Returns the line on which the span begins, and the span's underline, each with a line end.
std::string Excerpt(Span span);
// Does the same, given span.line().
std::string Excerpt(Span span, int line_number);

}  // namespace graft
