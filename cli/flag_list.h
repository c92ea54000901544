// What a command has declared, for completion.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace graft::cli {

struct FlagInfo {
  std::vector<std::string> names;  // With their dashes. A positional one has none.
  std::string placeholder;         // Of its value, or a positional one's name. Empty for a switch.
  bool repeats = false;
};

std::vector<FlagInfo> FlagsOf(const CommandInfo& command);

}  // namespace graft::cli
