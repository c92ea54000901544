// Finds what each name in a piece of syntax stands for.
#pragma once

#include <optional>
#include <vector>

#include "tools/lsp/language/project.h"

namespace graft::lsp {

struct Mention {
  Span span;
  Symbols symbols;           // It is empty for a built-in function, and for an unknown name.
  bool is_label = false;     // It names an argument, before a `:` or after a `.`.
  bool is_wildcard = false;  // It is in a pattern, and `_` could stand in its place.

  bool Defines() const {
    return symbols.size() == 1 && symbols[0].name->span.file == span.file &&
           symbols[0].name->span.begin == span.begin;
  }
};

// Returns the names in one item of the file, definitions included. A broken item has none.
std::vector<Mention> MentionsIn(Sight sight, const Syntax& item);

// Returns the name that the offset is in or just after. In a broken item its meaning is a guess.
std::optional<Mention> MentionAt(const Sight& sight, size_t offset);

}  // namespace graft::lsp
