// Converts between offsets in UTF-8 text and the positions that editors count.
#pragma once

#include <compare>
#include <cstdint>
#include <string_view>
#include <vector>

namespace graft::lsp {

// Both numbers count from 0, and `character` counts UTF-16 code units.
struct Position {
  int64_t line = 0;
  int64_t character = 0;

  auto operator<=>(const Position&) const = default;
};

struct TextRange {
  Position start;
  Position end;

  bool Touches(const TextRange& other) const { return start <= other.end && other.start <= end; }
  bool operator==(const TextRange&) const = default;
};

// Returns the length of UTF-8 text in UTF-16 code units.
int64_t Utf16Length(std::string_view text);

// A line ends in LF, CRLF or CR. The text must outlive this.
class Lines {
 public:
  explicit Lines(std::string_view text);

  Position PositionOf(size_t offset) const;
  TextRange RangeOf(size_t begin, size_t end) const { return {PositionOf(begin), PositionOf(end)}; }
  // A position past the end of its line, or of the text, stands for that end. The offset is never
  // within a character.
  size_t OffsetOf(Position position) const;

 private:
  std::string_view text_;
  std::vector<size_t> starts_;
};

}  // namespace graft::lsp
