// The functions, patterns and sets of the built-in files, for showing them to users.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/base/source.h"

namespace graft {

struct BuiltInHelper {
  std::string name;
  std::string kind;                  // "fn", "pattern" or "ops".
  std::string signature;             // The name, with its parameters if it has any.
  std::vector<std::string> targets;  // As its file names them, or "any".
  std::string doc;
  Span source;      // The whole definition.
  bool is_private;  // Users' files cannot name it.
};

// Returns the helpers of these files, in their order. The spans point into `built_in`.
std::vector<BuiltInHelper> BuiltInHelpers(std::span<const SourceFile> built_in);

}  // namespace graft
