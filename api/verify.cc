#include "graft/verify.h"

#include "api/searches.h"
#include "tools/verify/verify.h"

namespace graft_v1 {
namespace {

namespace verify = graft::verify;

Verdict VerdictOf(const verify::RuleOutcome& found) {
  Verdict verdict = {.rule = found.rule->name,
                     .target = TargetOf(*found.rule),
                     .source = SourceOf(found.rule->span),
                     .kind = found.kind == verify::RuleOutcome::kPassed ? Verdict::Kind::kPassed
                             : found.kind == verify::RuleOutcome::kRefuted
                                 ? Verdict::Kind::kRefuted
                                 : Verdict::Kind::kUntested,
                     .instances = found.instances,
                     .attempts = found.attempts,
                     .reason = found.reason};
  for (const auto& alternative : found.unreached) verdict.unreached.emplace_back(alternative.text);
  if (found.counterexample)
    verdict.counterexample = CounterexampleOf(*found.rule, *found.counterexample);
  return verdict;
}

}  // namespace

absl::StatusOr<VerifyReport> Verify(const RuleSources& sources, const VerifyOptions& options) {
  GRAFT_ASSIGN(const ChosenRules chosen, ChooseRules(sources, options));

  VerifyReport report = {.passed = true};
  Reporter reporter(options, chosen);
  const auto on_verdict = [&](const verify::RuleOutcome& found) {
    Verdict& verdict = report.verdicts.emplace_back(VerdictOf(found));
    report.passed &= verdict.kind == Verdict::Kind::kPassed ||
                     (verdict.kind == Verdict::Kind::kUntested && options.allow_unchecked);
    reporter.Save(verdict, *found.rule, found);
    reporter.Tell(verdict);
  };
  const auto on_progress = [&](const auto& next, int64_t instances) {
    reporter.TellProgress(
        Cat("verifying ", report.verdicts.size() + 1, " of ", chosen.rules.size(), ": ", next.name,
            instances > 0 ? Cat(", ", graft::Plural(instances, "instance")) : ""));
  };
  const auto work = [&] {
    verify::Verify(chosen.loaded, chosen.rules,
                   {.instances = options.instances,
                    .seed = options.seed,
                    .threads = options.threads,
                    .keep = options.samples,
                    .even_if_approximate = options.only},
                   {on_verdict, on_progress});
  };
  GRAFT_TRY(reporter.Run(work, "the search was cancelled"));
  return report;
}

}  // namespace graft_v1
