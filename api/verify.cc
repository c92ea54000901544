#include "graft/verify.h"

#include "api/searches.h"
#include "tools/verify/verify.h"

namespace graft_v1 {
namespace {

namespace verify = graft::verify;

Verdict VerdictOf(const verify::RuleOutcome& found) {
  Verdict verdict = {.rule = found.rule->name,
                     .target = std::string(found.target_name()),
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
  absl::Status saving;
  absl::Status listening;
  const auto is_cancelled = [&] { return options.cancel != nullptr && options.cancel->load(); };
  const auto on_verdict = [&](const verify::RuleOutcome& found) {
    Verdict& verdict = report.verdicts.emplace_back(VerdictOf(found));
    report.passed &= verdict.kind == Verdict::Kind::kPassed ||
                     (verdict.kind == Verdict::Kind::kUntested && options.allow_unchecked);
    if (!options.save.empty()) {
      const absl::StatusOr<std::string> folder = SaveInstances(
          *chosen.loaded.program, *found.rule, found.counterexample, found.kept, options.save);
      saving.Update(folder.status());
      if (verdict.counterexample && folder.ok()) verdict.counterexample->saved = *folder;
    }
    CallListener("on_verdict", options.on_verdict, verdict, listening);
  };
  const auto on_progress = [&](const auto& next, int64_t instances) {
    if (is_cancelled()) throw graft::HookFailure("cancelled");  // That ends each thread's work.
    const std::string text =
        Cat("verifying ", report.verdicts.size() + 1, " of ", chosen.rules.size(), ": ", next.name,
            instances > 0 ? Cat(", ", graft::Plural(instances, "instance")) : "");
    CallListener("on_progress", options.on_progress, text, listening);
  };
  const absl::Status searched = CatchingHookFailure([&] {
    verify::Verify(chosen.loaded, chosen.rules,
                   {.instances = options.instances,
                    .seed = options.seed,
                    .threads = options.threads,
                    .keep = options.samples,
                    .even_if_approximate = options.only},
                   {on_verdict, on_progress});
    return absl::OkStatus();
  });
  if (is_cancelled()) return absl::CancelledError("the search was cancelled");
  GRAFT_TRY(searched);
  GRAFT_TRY(listening);
  GRAFT_TRY(saving);
  return report;
}

}  // namespace graft_v1
