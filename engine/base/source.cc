#include "engine/base/source.h"

#include <algorithm>

#include "engine/base/text.h"

namespace graft {

int CountCharacters(std::string_view text) {
  return static_cast<int>(std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
}

int Span::line() const {
  return 1 + static_cast<int>(std::ranges::count(file->text.substr(0, begin), '\n'));
}

int Span::column() const {
  const char* start = LineText().data();
  return 1 + CountCharacters({start, file->text.data() + begin});
}

std::string_view Span::LineText() const {
  const size_t start = file->text.substr(0, begin).rfind('\n') + 1;  // 0 on the first line.
  const std::string_view rest = file->text.substr(start);
  return rest.substr(0, rest.find_first_of("\r\n", begin - start));
}

std::string Span::Location() const { return Cat(file->path, ':', line(), ':', column()); }

}  // namespace graft
