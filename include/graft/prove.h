// Proving that rules keep results, as `graft prove` does (docs/prove.md).
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "graft/rules.h"
#include "graft/verify.h"

namespace graft_v1 {

// What became of the attempt to prove one rule for one target.
struct Proof {
  enum class Kind : uint8_t { kProved, kRefuted, kOpen };

  std::string rule;
  std::string target;
  SourceText source;  // The rule's name, where it is written.
  Kind kind = Kind::kOpen;
  int64_t cases = 0;  // The graphs on which it was proved for all values.
  // With kProved: each describes a set of graphs, on all of which the rule keeps results.
  std::vector<std::string> bound;
  std::vector<std::string> bases;  // The base graphs that the bound speaks of.
  bool every_size = false;         // The bound has every size, at each rank up to 5.
  std::string reason;              // With kOpen: what stood in the way.
  std::string place;               // The graph on which it did, if any.
  std::optional<Counterexample> counterexample;
};

// Those that VerifyOptions has too mean the same. A proof starts with that search.
struct ProveOptions {
  std::vector<std::string> only = {};
  std::vector<std::string> targets = {};
  int64_t instances = 2000;
  int64_t seed = 0;
  int64_t threads = 0;
  std::string save = {};
  int64_t samples = 0;
  bool allow_unchecked = false;  // An open rule does not keep the report from passing.
  int64_t effort = 1;            // Multiplies the work that goes into widening each bound.

  std::function<void(const Proof&)> on_verdict = {};
  std::function<void(std::string_view text)> on_progress = {};
  const std::atomic<bool>* cancel = nullptr;
};

struct ProveReport {
  bool passed = false;        // No rule is refuted, and none is open unless that is allowed.
  std::vector<Proof> proofs;  // They are in the order of the rules.
};

// The same sources and options give the same verdicts. Z3 is loaded when a proof needs it, and
// where it is not installed those rules are open.
absl::StatusOr<ProveReport> Prove(const RuleSources& sources = {},
                                  const ProveOptions& options = {});

}  // namespace graft_v1
