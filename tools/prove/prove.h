// Proves rules, for all values of the inputs and the constants (docs/prove.md).
//
// A verdict depends on the rule, its tests and the options, and on neither the other rules, the
// number of threads nor the time.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dsl/sema/loader.h"
#include "tools/verify/sample.h"

namespace graft::prove {

struct Options {
  int64_t instances = 2000;  // For the search that comes first.
  int64_t seed = 0;
  int64_t threads = 0;  // 0 for one a core.
  int64_t keep = 0;     // How many of the search's instances to hand back.
  int64_t effort = 1;   // Multiplies the work that goes into widening the bound.
  // Rules that are `approximate` are left open, except for these.
  std::vector<std::string> even_if_approximate;
};

// The graphs for which a rule is proved.
struct Bound {
  std::vector<std::string> parts;  // Each describes a set of graphs, all of which were covered.
  std::vector<std::string> bases;  // The graphs that the last part speaks of.
  bool has_every_size = false;
};

struct Outcome {
  enum Kind : uint8_t { kProved, kRefuted, kOpen };

  const Rule* rule;
  Kind kind = kOpen;
  int64_t cases = 0;  // Counts the forms on which the rule can fire, and was proved.
  Bound bound;
  std::string reason;  // What stood in the way, if it is open.
  std::string place;   // The graph on which it did, if any.
  std::optional<verify::Case> counterexample;
  std::vector<verify::Case> kept;
};

struct Listener {
  std::function<void(const Outcome&)> verdict;  // Is called in the order of the rules.
  // Is told often which rule's verdict is next. It may be null, and may throw to end the work.
  std::function<void(const Rule&)> progress;
};

// Proves each rule. The listener hears from one thread at a time.
void Prove(const Loaded& loaded, std::span<const Rule* const> rules, const Options& options,
           const Listener& listener);

}  // namespace graft::prove
