// An instance as a person reads it, and as files that a runtime can run.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tools/verify/rule_under_test.h"

namespace graft::verify {

struct Evidence {
  std::string difference;  // Describes the first difference, if there is one.
  // A `test` block whose inputs have their values as defaults. It fails while the rule fires there.
  std::string test;
  std::string rewritten;  // The graph's body after the rewrite.
  // Names with tensors, as graph text. `after` is empty if the rewritten graph fails.
  using Named = std::vector<std::pair<std::string, std::string>>;
  Named inputs, before, after;
};

Evidence EvidenceOf(const Rule& rule, const Case& instance);

// Makes the folder, with `model` and `rewritten` in their dialect's own format (or as graph text
// if it has none), `input_N.npy`, `output_N.npy`, `rewritten_output_N.npy` and `test.graft`.
absl::Status Save(const Rule& rule, const Case& instance, const std::string& folder);

}  // namespace graft::verify
