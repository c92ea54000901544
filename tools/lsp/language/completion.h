// The words that may be written at a place.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/lsp/language/project.h"

namespace graft::lsp {

struct Completion {
  // The protocol's CompletionItemKind.
  enum Kind : uint8_t {
    kFunction = 3,
    kConstructor = 4,
    kField = 5,
    kVariable = 6,
    kModule = 9,
    kEnum = 13,
    kKeyword = 14,
    kFile = 17,
    kReference = 18,
    kFolder = 19,
    kEnumMember = 20,
  };

  std::string label;
  Kind kind;
  std::string detail;
  std::string doc;
  std::string_view suffix;  // It is written after the label.
};

struct Completions {
  Span replaced;                  // What has been typed of the word.
  std::vector<Completion> items;  // The likeliest kinds come first. The editor filters them.
};

Completions CompletionsAt(Sight sight, size_t offset);

}  // namespace graft::lsp
