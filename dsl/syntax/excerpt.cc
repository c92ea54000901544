#include "dsl/syntax/excerpt.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "engine/base/text.h"

namespace graft {

constexpr size_t kExcerptReach = 100;  // Bytes shown on each side of an error in a very long line.

std::string Printable(std::string_view text) {
  std::string out(text);
  std::ranges::replace_if(out, [](char c) { return absl::ascii_iscntrl(c); }, ' ');
  return out;
}

std::string Excerpt(Span span) { return Excerpt(span, span.line()); }

std::string Excerpt(Span span, int line_number) {
  const std::string_view line = span.LineText();
  const size_t at = span.file->text.data() + span.begin - line.data();
  const size_t from = at - std::min(at, kExcerptReach);
  const std::string_view shown = line.substr(from, at - from + kExcerptReach);
  const std::string number = Cat(line_number);
  const int indent = CountCharacters(shown.substr(0, at - from));
  const int width = std::max(1, CountCharacters(shown.substr(at - from, span.end - span.begin)));
  return Cat(' ', number, " | ", Printable(shown), "\n ", std::string(number.size(), ' '), " | ",
             std::string(indent, ' '), '^', std::string(width - 1, '~'), '\n');
}

}  // namespace graft
