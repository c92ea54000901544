// Choosing the built-in files that a run needs, without parsing them: most of the time of a short
// run would otherwise go to dialects and rules that it has no use for.
//
// This relies on how those files are laid out: each item starts at the left margin.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/source.h"

namespace graft {

struct NeededFile {
  const SourceFile* file;
  // Those of its targets that it need not be checked for, and that may not even be declared.
  std::vector<std::string_view> idle_targets;
};

// The files with rules for `dialects` and for the dialects that `own_texts` mention, and the
// declarations of all the dialects that those use. They keep their order.
std::vector<NeededFile> NeededFiles(std::span<const SourceFile> built_in,
                                    std::span<const std::string> dialects,
                                    std::span<const std::string_view> own_texts);

// `text` with empty lines in place of its `test` blocks.
std::string WithoutTests(std::string_view text);

}  // namespace graft
