// A pattern with its clauses, on its own: what a rule has before its replacements.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "engine/base/status.h"
#include "engine/program/program.h"

namespace graft {

struct Query {
  // Has no replacements, and sees quantized tensors. Its spans point into the text.
  const Rule* rule;
  std::shared_ptr<const Program> owner;  // Keeps the rule alive.
};

struct QueryOptions {
  std::string label = "pattern";  // Stands for a file's name in diagnostics.
  bool shared = false;            // Inner nodes may have other uses, as with a rule's option.
};

// Compiles `text` for the graphs of `dialect` that were read with `program`, which must outlive
// the query. The text can use the patterns and functions of that program's files. The error holds
// diagnostics.
absl::StatusOr<Query> CompileQuery(const Program& program, const Dialect& dialect,
                                   std::string_view text, const QueryOptions& options = {});

}  // namespace graft
