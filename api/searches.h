// What Verify, VerifyConditions and Prove share: choosing the rules, and handing out what is found.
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

using graft::verify::TargetOf;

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

Counterexample CounterexampleOf(const graft::Rule& rule, const graft::verify::Case& instance);

// Writes a rule's counterexample to a folder below `save`, which it returns, and each instance that
// was kept beside that.
absl::StatusOr<std::string> SaveInstances(const graft::Program& program, const graft::Rule& rule,
                                          const std::optional<graft::verify::Case>& counterexample,
                                          std::span<const graft::verify::Case> kept,
                                          const std::string& save);

// Passes verdicts and progress on to the caller, and keeps what goes wrong meanwhile for the end.
template <typename Options>
class Reporter {
 public:
  Reporter(const Options& options, const ChosenRules& chosen)
      : options_(options), chosen_(chosen) {}

  // Saves what was `found` for the rule, if that is asked for, in `subfolder` of the usual place.
  template <typename Verdict, typename Found>
  void Save(Verdict& verdict, const graft::Rule& rule, const Found& found,
            std::string_view subfolder = "") {
    if (options_.save.empty()) return;
    const absl::StatusOr<std::string> folder =
        SaveInstances(*chosen_.loaded.program, rule, found.counterexample, found.kept,
                      Cat(options_.save, subfolder));
    saving_.Update(folder.status());
    if (verdict.counterexample && folder.ok()) verdict.counterexample->saved = *folder;
  }

  template <typename Verdict>
  void Tell(const Verdict& verdict) {
    CallListener("on_verdict", options_.on_verdict, verdict, listening_);
  }

  // Throws if the work has been cancelled, which ends that of each thread.
  void TellProgress(const std::string& text) {
    if (is_cancelled()) throw graft::HookFailure("cancelled");
    CallListener("on_progress", options_.on_progress, text, listening_);
  }

  // Does the work, and returns the first thing that went wrong. `cancelled` is that error's text.
  absl::Status Run(absl::FunctionRef<void()> work, std::string_view cancelled) {
    absl::Status status = CatchingHookFailure([&] { return work(), absl::OkStatus(); });
    if (is_cancelled()) return absl::CancelledError(std::string(cancelled));
    status.Update(listening_);
    status.Update(saving_);
    return status;
  }

 private:
  bool is_cancelled() const { return options_.cancel != nullptr && options_.cancel->load(); }

  const Options& options_;
  const ChosenRules& chosen_;
  absl::Status saving_;
  absl::Status listening_;
};

}  // namespace graft_v1
