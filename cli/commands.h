// The commands, with their flags parsed. Each prints its results and returns an exit status, or
// an error for main to print.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api/interface.h"
#include "api/selection.h"
#include "engine/status.h"

namespace graft::cli {

enum Exit : uint8_t { kSuccess = 0, kFinding = 1, kBadInput = 2 };

struct Flags {
  std::string model;
  std::string output;
  std::vector<std::string> rules;  // Files and folders.
  Selection selection;
  Interface interface;
  std::vector<std::string> skipped_nodes;
  std::vector<std::string> assumptions;
  std::vector<std::string> forbidden;
  std::string report;
  int64_t max_rewrites = INT64_MAX;
  bool json = false;
  bool brief = false;
  bool types = false;
  std::string operators;
};

absl::StatusOr<Exit> Apply(const Flags& flags);
absl::StatusOr<Exit> Test(const Flags& flags);
absl::StatusOr<Exit> Check(const Flags& flags);
absl::StatusOr<Exit> List(const Flags& flags);
absl::StatusOr<Exit> Show(const Flags& flags);

}  // namespace graft::cli
