// What a run that writes a model tells the user, as text or as JSON (docs/cli.md).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/output.h"
#include "engine/run/profile.h"
#include "engine/run/rewriter.h"
#include "graft/apply.h"
#include "tools/compare/compare_results.h"

namespace graft::cli {

struct Summary {
  // A node of the result.
  struct Origins {
    std::string op;
    std::string name;
    std::string output;  // Its first, as the written model calls it.
    std::vector<std::string> from;
  };

  int64_t nodes_before = 0;
  int64_t nodes_after = 0;
  int64_t bytes_before = 0;
  std::optional<int64_t> bytes_after;  // Unless nothing was written.
  RewriteReport report;
  double read = 0, rules = 0, rewrite = 0, write = 0;  // In seconds.
  std::vector<std::string> forbidden;                  // The nodes that are left.
  std::vector<graft_v1::Report::Undeclared> undeclared;

  std::optional<Comparison> check;
  std::vector<Profile::Entry> profile;
  std::vector<Origins> origins;
};

Json ToJson(const Summary& summary);
// `output` is the model's path.
std::string ToText(const Summary& summary, std::string_view output);

}  // namespace graft::cli
