// What the user can run on one item of a document: its test, `verify` and `prove`.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "dsl/syntax/syntax.h"
#include "tools/lsp/analysis/problems.h"

namespace graft::lsp {

struct TrialResult {
  std::string summary;         // A few words, for the lens.
  std::string details;         // What else there is to say, if anything.
  bool failed = false;         // The test fails, or the rule changes results.
  std::string counterexample;  // A `test` block that shows it.
};

struct Trial {
  std::string_view command;
  std::string_view title;
  Tag item;  // The kind of item that it is for.
  // `name` is as in the item's text, where a test's has its quotes.
  absl::StatusOr<TrialResult> (*run)(const Loaded& loaded, const std::string& path,
                                     const std::string& name);
};

std::span<const Trial> Trials();

}  // namespace graft::lsp
