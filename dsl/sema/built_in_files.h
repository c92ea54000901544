// What a built-in file is for, told without parsing it. Most of the time of a short run would
// otherwise go to dialects and rules that it has no use for.
//
// This relies on the file's folder, and on each item starting at the left margin.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/source.h"

namespace graft {

struct NeededFile {
  const SourceFile* file;
  // The file's targets that it need not be checked for, and that may not even be declared.
  std::vector<std::string_view> idle_targets;
};

// Returns, in their order, the files that serve `dialects` or a dialect that one of `own_texts`
// mentions. Dialects with a domain are declared beside any other built-in one, since any model may
// hold their operators. They are therefore the only ones that a built-in file should name beside
// its own targets. With `may_stand_alone`, users' dialects without a domain get no company.
std::vector<NeededFile> NeededFiles(std::span<const SourceFile> built_in,
                                    std::span<const std::string> dialects,
                                    std::span<const std::string_view> own_texts,
                                    bool may_stand_alone);

// Returns whether a built-in file is in rules/lib, whose helpers users can name.
bool IsLibraryFile(const SourceFile& built_in);

// Returns `text` with empty lines in place of its `test` blocks.
std::string WithoutTests(std::string_view text);

}  // namespace graft
