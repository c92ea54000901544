// What a run that writes a model tells the user, as text or as JSON (docs/cli.md).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/common/output.h"
#include "graft/apply.h"

namespace graft::cli {

struct Summary {
  api::Report report;
  int64_t bytes_before = 0;
  std::optional<int64_t> bytes_after;                  // It is absent if nothing was written.
  double read = 0, rules = 0, rewrite = 0, write = 0;  // These are in seconds.
};

Json ToJson(const Summary& summary);
// `output` is the model's path.
std::string ToText(const Summary& summary, std::string_view output);

}  // namespace graft::cli
