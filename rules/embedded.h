// The rule files of this folder, as the build embeds them in the library.
#pragma once

#include <span>
#include <string_view>

namespace graft {

struct EmbeddedFile {
  std::string_view path;  // From the project's root: "rules/common/transposes.graft".
  std::string_view text;
};

// Returns the files in the order that rules/order.txt states.
std::span<const EmbeddedFile> EmbeddedRules();

}  // namespace graft
