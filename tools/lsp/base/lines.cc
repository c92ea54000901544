#include "tools/lsp/base/lines.h"

#include <algorithm>

namespace graft::lsp {
namespace {

// A character's first byte counts for all of it.
int UnitsOf(char byte) {
  const auto bits = static_cast<unsigned char>(byte);
  return (bits & 0xc0) == 0x80 ? 0 : bits >= 0xf0 ? 2 : 1;
}

}  // namespace

int64_t Utf16Length(std::string_view text) {
  int64_t units = 0;
  for (const char byte : text) units += UnitsOf(byte);
  return units;
}

Lines::Lines(std::string_view text) : text_(text), starts_{0} {
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n")))
      starts_.push_back(i + 1);
  }
}

Position Lines::PositionOf(size_t offset) const {
  offset = std::min(offset, text_.size());
  const auto start = std::ranges::upper_bound(starts_, offset) - 1;
  std::string_view before = text_.substr(*start, offset - *start);
  if (before.ends_with('\r')) before.remove_suffix(1);
  return {start - starts_.begin(), Utf16Length(before)};
}

size_t Lines::OffsetOf(Position position) const {
  if (position.line < 0) return 0;
  if (position.line >= std::ssize(starts_)) return text_.size();
  size_t offset = starts_[position.line];
  for (int64_t units = 0; offset < text_.size(); ++offset) {
    if (text_[offset] == '\n' || text_[offset] == '\r') break;
    const int width = UnitsOf(text_[offset]);
    units += width;
    if (width > 0 && units > position.character) break;
  }
  return offset;
}

}  // namespace graft::lsp
