// What is shown of a name: under the pointer, beside a completion, and within a call.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tools/lsp/language/built_ins.h"
#include "tools/lsp/language/mentions.h"

namespace graft::lsp {

struct Signature {
  std::string label;
  std::string doc;
  std::vector<std::pair<size_t, size_t>> parameters;  // Where each begins and ends in `label`.
  size_t active = 0;                                  // It is past the last if none is.
};

// Returns the name, with its parameters if it can be called. For an argument it is the declaration.
Signature SignatureOf(const Symbol& symbol);
Signature SignatureOf(const BuiltInFunction& function);

// Returns the signatures of the call that the offset is in.
std::vector<Signature> SignaturesAt(Sight sight, size_t offset);

// Returns the declarations of what is mentioned, with their comments, in the rule language. It is
// empty if there is nothing to say.
std::string DeclarationsOf(const Sight& sight, const Mention& mention);

}  // namespace graft::lsp
