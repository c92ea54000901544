// What Verify and Prove share: choosing the rules, and handing out what a search has found.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/bridge.h"
#include "api/sources.h"
#include "graft/verify.h"
#include "tools/verify/choose_rules.h"

namespace graft_v1 {

struct ChosenRules {
  graft::Loaded loaded;  // It has the tests too.
  std::vector<const graft::Rule*> rules;
};

// `Options` is VerifyOptions or ProveOptions.
template <typename Options>
absl::StatusOr<ChosenRules> ChooseRules(const RuleSources& sources, const Options& options) {
  if (options.instances < 1) return Invalid("--instances must be at least 1");
  if (options.threads < 0 || options.samples < 0)
    return Invalid("`threads` and `samples` cannot be negative");
  if (options.samples > 0 && options.save.empty()) return Invalid("--samples needs --save");
  GRAFT_ASSIGN(graft::LoadRequest request, RequestFor(sources));
  AskForTests(request);
  ChosenRules chosen;
  GRAFT_ASSIGN(chosen.loaded, LoadSources(sources, request));
  const graft::Program& program = *chosen.loaded.program;
  GRAFT_ASSIGN(chosen.rules,
               graft::verify::ChooseRules(program, !request.paths.empty(), options.only));
  GRAFT_TRY(graft::verify::KeepTargets(program, options.targets, chosen.rules));
  return chosen;
}

// Returns the name of the rule's dialect, or "any".
std::string TargetOf(const graft::Rule& rule);

Counterexample CounterexampleOf(const graft::Rule& rule, const graft::verify::Case& instance);

// Writes a rule's counterexample to a folder below `save`, which it returns, and each instance that
// was kept beside that.
absl::StatusOr<std::string> SaveInstances(const graft::Program& program, const graft::Rule& rule,
                                          const std::optional<graft::verify::Case>& counterexample,
                                          std::span<const graft::verify::Case> kept,
                                          const std::string& save);

}  // namespace graft_v1
