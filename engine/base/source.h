// Places in the text that a program came from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace graft {

struct SourceFile {
  std::string path;
  std::string_view text;
};

struct Span {
  const SourceFile* file = nullptr;
  uint32_t begin = 0;
  uint32_t end = 0;

  std::string_view text() const { return file->text.substr(begin, end - begin); }
  // Lines and columns count from 1; columns count characters.
  int line() const;
  int column() const;
  // Returns the whole line on which the span begins, without its line end.
  std::string_view LineText() const;
  // Returns "file:line:column".
  std::string Location() const;
};

// Returns the number of characters in UTF-8 text.
int CountCharacters(std::string_view text);

}  // namespace graft
