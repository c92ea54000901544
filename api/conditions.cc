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
  Reporter reporter(options, chosen);
  const auto on_verdict = [&](const verify::ConditionOutcome& found) {
    ConditionVerdict& verdict = report.verdicts.emplace_back(VerdictOf(found));
    report.passed &=
        verdict.kind != ConditionVerdict::Kind::kUnexplained || options.allow_unchecked;
    if (found.variants != nullptr)
      reporter.Save(verdict, found.variants->opposite(), found, Cat("/condition_", found.number));
    reporter.Tell(verdict);
  };
  const auto on_progress = [&](const graft::Rule& next, size_t total) {
    reporter.TellProgress(
        Cat("condition ", report.verdicts.size() + 1, " of ", total, ": ", next.name));
  };
  const auto work = [&] {
    verify::VerifyConditions(chosen.loaded, chosen.rules,
                             {.instances = options.instances,
                              .seed = options.seed,
                              .threads = options.threads,
                              .keep = options.samples},
                             options.quick, {on_verdict, on_progress});
  };
  GRAFT_TRY(reporter.Run(work, "the search was cancelled"));
  return report;
}

}  // namespace graft_v1
