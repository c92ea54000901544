// A pattern with its clauses, on its own: what a rule has before its replacements.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/status.h"
#include "engine/program/program.h"

namespace graft {

struct Query {
  // A rule without replacements, which sees quantized tensors. Its spans point into the text.
  const Transform* transform;
  std::shared_ptr<const Program> program;  // Which owns the rule.
  // The names that the text binds, in its order, with their slots.
  std::vector<std::pair<std::string, int>> names;
};

struct QueryOptions {
  std::string label = "pattern";  // Stands for a file's name in diagnostics.
  bool shared = false;            // As a rule's option: inner nodes may have other uses.
};

// Compiles `text` for the graphs of `dialect` that were read with `program`, which must outlive
// the query. The text can use the patterns and functions of that program's files. The error holds
// diagnostics.
absl::StatusOr<Query> CompileQuery(const Program& program, const Dialect& dialect,
                                   std::string_view text, const QueryOptions& options = {});

}  // namespace graft
