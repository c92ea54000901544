// What a command has declared, for completion.
#pragma once

#include <string>
#include <vector>

#include "cli/common/command.h"

namespace graft::cli {

struct FlagInfo {
  std::vector<std::string> names;  // They have their dashes. A positional flag has none.
  std::string placeholder;  // It stands for the value in the help, and is empty for a switch.
  bool repeats = false;
};

std::vector<FlagInfo> FlagsOf(const CommandInfo& command);

}  // namespace graft::cli
