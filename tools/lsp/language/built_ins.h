// Words for the functions that C++ implements, which no rule file declares.
#pragma once

#include <span>
#include <string_view>

namespace graft::lsp {

struct BuiltInFunction {
  std::string_view name;
  std::string_view parameters;  // With ", " between them.
  std::string_view doc;
};

std::span<const BuiltInFunction> BuiltInFunctions();

// Returns null if there is none of that name.
const BuiltInFunction* FindBuiltInFunction(std::string_view name);

}  // namespace graft::lsp
