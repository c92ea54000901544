// Searches for graphs on which rules change results (docs/verify.md).
//
// Each rule is tested alone, by execution. A verdict depends on the rule, its tests and the
// options, and on neither the other rules, the number of threads nor the time.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dsl/sema/loader.h"
#include "tools/verify/rule_summary.h"
#include "tools/verify/rule_under_test.h"

namespace graft::verify {

struct Options {
  int64_t instances = 2000;  // For each rule and target; fewer if they are very hard to find.
  int64_t seed = 0;
  int64_t threads = 0;  // 0 for one a core.
  int64_t keep = 0;     // How many of the instances that passed to hand back.
  // Rules that are `approximate` are left untested, except for these.
  std::vector<std::string> even_if_approximate;
};

struct RuleOutcome {
  enum Kind : uint8_t { kPassed, kRefuted, kUntested };

  const Rule* rule;
  Kind kind = kUntested;
  int64_t instances = 0;
  int64_t attempts = 0;
  std::vector<Alternative> unreached;  // If the rule passed: what no instance exercised.
  std::string reason;                  // What blocked a rule that is untested.
  std::optional<Case> counterexample;
  std::vector<Case> kept;
};

struct Listener {
  std::function<void(const RuleOutcome&)> verdict;  // Is called in the order of the rules.
  // Is told the rule whose verdict is next, with its instances so far. May be null.
  std::function<void(const Rule&, int64_t instances)> progress;
};

// Verifies each rule. The tests of `loaded` are further starting points. The listener hears from
// one thread at a time.
void Verify(const Loaded& loaded, std::span<const Rule* const> rules, const Options& options,
            const Listener& listener);

}  // namespace graft::verify
