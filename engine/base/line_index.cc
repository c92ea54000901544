#include "engine/base/line_index.h"

#include <algorithm>

namespace graft {

int LineIndex::LineOf(Span span) {
  std::vector<uint32_t>& starts = starts_[span.file];
  if (starts.empty()) {
    const std::string_view text = span.file->text;
    starts.push_back(0);
    for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
      starts.push_back(at + 1);
  }
  return static_cast<int>(std::ranges::upper_bound(starts, span.begin) - starts.begin());
}

}  // namespace graft
