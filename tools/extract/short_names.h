// Makes up names for generated rules and tests.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include <absl/strings/ascii.h>

#include "engine/base/text.h"

namespace graft {

// Each name is a plain word in lower case, which neither rules nor graph text reserve.
class ShortNames {
 public:
  std::string Make(std::string_view hint) {
    std::string stem;
    for (const char c : hint) {
      if (absl::ascii_isalpha(c) || (!stem.empty() && (absl::ascii_isdigit(c) || c == '_')))
        stem += absl::ascii_tolower(c);
    }
    if (stem.empty()) stem = "v";
    std::string name = stem;
    const char* joint = absl::ascii_isdigit(stem.back()) ? "_" : "";
    while (!taken_.insert(name).second) name = Cat(stem, joint, ++counts_[stem] + 1);
    return name;
  }

 private:
  std::map<std::string, int> counts_;
  std::set<std::string> taken_ = {"also",   "and",    "as",   "const", "else",   "false", "for",
                                  "graph",  "hidden", "if",   "in",    "inf",    "is",    "let",
                                  "meta",   "nan",    "none", "not",   "opaque", "or",    "return",
                                  "shared", "then",   "true", "where"};
};

}  // namespace graft
