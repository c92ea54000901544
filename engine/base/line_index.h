// The lines of many spans. Span::line() counts from the start of the file each time.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "engine/base/source.h"

namespace graft {

// The files of the spans must outlive it.
class LineIndex {
 public:
  // Returns span.line().
  int LineOf(Span span);

 private:
  std::map<const SourceFile*, std::vector<uint32_t>> starts_;  // Of each file's lines.
};

}  // namespace graft
