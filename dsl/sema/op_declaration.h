// Reads the signature and traits of one `op` declaration.
#pragma once

#include <string_view>

#include "dsl/sema/library.h"

namespace graft {

// The `types` members of one dialect, by name.
using TypeSets = absl::flat_hash_map<std::string_view, const Syntax*>;

// Fills in all of `op` but its expressions.
void DeclareOp(Library& library, const Syntax& syntax, const TypeSets& sets, Dialect& dialect,
               OpDef& op);

// Returns `versions`, narrowed by the `since`, `until` and `before` among the children of `syntax`.
Versions Narrowed(Library& library, const Syntax& syntax, Versions versions = {});

}  // namespace graft
