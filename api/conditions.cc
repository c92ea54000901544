#include "tools/verify/conditions.h"

#include "api/searches.h"
#include "graft/conditions.h"

namespace graft_v1 {
namespace {

namespace verify = graft::verify;

ConditionVerdict VerdictOf(const verify::ConditionOutcome& found) {
  using enum ConditionVerdict::Kind;
  ConditionVerdict verdict = {.rule = found.rule->name,
                              .target = TargetOf(*found.rule),
                              .condition = SourceOf(found.span),
                              .kind = found.counterexample     ? kNeeded
                                      : !found.mark.empty()    ? kMarked
                                      : found.test != nullptr  ? kHeld
                                      : !found.refusal.empty() ? kSpares
                                                               : kUnexplained,
                              .mark = std::string(found.mark),
                              .test = found.test != nullptr ? found.test->name : "",
                              .refusal = found.refusal,
                              .instances = found.instances};
  if (found.example)
    verdict.example = CounterexampleOf(found.variants->opposite(), *found.example).test;
  if (found.counterexample)
    verdict.counterexample = CounterexampleOf(found.variants->opposite(), *found.counterexample);
  return verdict;
}

}  // namespace

absl::StatusOr<ConditionReport> VerifyConditions(const RuleSources& sources,
                                                 const ConditionOptions& options) {
  GRAFT_ASSIGN(const ChosenRules chosen, ChooseRules(sources, options));

  ConditionReport report = {.passed = true};
  absl::Status saving;
  absl::Status listening;
  const auto is_cancelled = [&] { return options.cancel != nullptr && options.cancel->load(); };
  const auto on_verdict = [&](const verify::ConditionOutcome& found) {
    ConditionVerdict& verdict = report.verdicts.emplace_back(VerdictOf(found));
    report.passed &=
        verdict.kind != ConditionVerdict::Kind::kUnexplained || options.allow_unchecked;
    if (!options.save.empty() && found.variants != nullptr) {
      const absl::StatusOr<std::string> folder =
          SaveInstances(*chosen.loaded.program, found.variants->opposite(), found.counterexample,
                        found.kept, Cat(options.save, "/condition_", found.number));
      saving.Update(folder.status());
      if (verdict.counterexample && folder.ok()) verdict.counterexample->saved = *folder;
    }
    CallListener("on_verdict", options.on_verdict, verdict, listening);
  };
  const auto on_progress = [&](const graft::Rule& next, size_t total) {
    if (is_cancelled()) throw graft::HookFailure("cancelled");  // That ends each thread's work.
    const std::string text =
        Cat("condition ", report.verdicts.size() + 1, " of ", total, ": ", next.name);
    CallListener("on_progress", options.on_progress, text, listening);
  };
  const absl::Status searched = CatchingHookFailure([&] {
    verify::VerifyConditions(chosen.loaded, chosen.rules,
                             {.instances = options.instances,
                              .seed = options.seed,
                              .threads = options.threads,
                              .keep = options.samples},
                             options.quick, {on_verdict, on_progress});
    return absl::OkStatus();
  });
  if (is_cancelled()) return absl::CancelledError("the search was cancelled");
  GRAFT_TRY(searched);
  GRAFT_TRY(listening);
  GRAFT_TRY(saving);
  return report;
}

}  // namespace graft_v1
