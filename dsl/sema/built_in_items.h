// Which items of the built-in files a run can reach, told from their words without parsing them.
//
// This relies on each item starting at the left margin, and on nothing else in it standing there
// but a closing bracket.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/sema/built_in_files.h"

namespace graft {

// Returns the text of each file, with empty lines in place of its tests and of the named items
// that are out of reach. The text is empty if nothing of the file is needed.
//
// An item is in reach if it is one of `names` or of the helpers in rules/lib, or if its name is a
// word in one of `own_texts`, in a dialect or in an item that is in reach. A pipeline among `names`
// does not reach the opt-in members beneath it.
std::vector<std::string> AbridgedTexts(std::span<const NeededFile> files,
                                       std::span<const std::string> names,
                                       std::span<const std::string_view> own_texts);

}  // namespace graft
