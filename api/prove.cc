#include "graft/prove.h"

#include "api/searches.h"
#include "tools/prove/prove.h"

namespace graft_v1 {
namespace {

namespace prove = graft::prove;

Proof ProofOf(const prove::Outcome& found) {
  Proof proof = {.rule = found.rule->name,
                 .target = TargetOf(*found.rule),
                 .source = SourceOf(found.rule->span),
                 .kind = found.kind == prove::Outcome::kProved    ? Proof::Kind::kProved
                         : found.kind == prove::Outcome::kRefuted ? Proof::Kind::kRefuted
                                                                  : Proof::Kind::kOpen,
                 .cases = found.cases,
                 .bound = found.bound.parts,
                 .bases = found.bound.bases,
                 .every_size = found.bound.has_every_size,
                 .reason = found.reason,
                 .place = found.place};
  if (found.counterexample)
    proof.counterexample = CounterexampleOf(*found.rule, *found.counterexample);
  return proof;
}

}  // namespace

absl::StatusOr<ProveReport> Prove(const RuleSources& sources, const ProveOptions& options) {
  if (options.effort < 1 || options.effort > 1'000'000)
    return Invalid("--effort must be from 1 to 1000000");
  GRAFT_ASSIGN(const ChosenRules chosen, ChooseRules(sources, options));

  ProveReport report = {.passed = true};
  absl::Status saving;
  absl::Status listening;
  const auto is_cancelled = [&] { return options.cancel != nullptr && options.cancel->load(); };
  const auto on_verdict = [&](const prove::Outcome& found) {
    Proof& proof = report.proofs.emplace_back(ProofOf(found));
    report.passed &= proof.kind == Proof::Kind::kProved ||
                     (proof.kind == Proof::Kind::kOpen && options.allow_unchecked);
    if (!options.save.empty()) {
      const absl::StatusOr<std::string> folder = SaveInstances(
          *chosen.loaded.program, *found.rule, found.counterexample, found.kept, options.save);
      saving.Update(folder.status());
      if (proof.counterexample && folder.ok()) proof.counterexample->saved = *folder;
    }
    CallListener("on_verdict", options.on_verdict, proof, listening);
  };
  const auto on_progress = [&](const graft::Rule& next) {
    if (is_cancelled()) throw graft::HookFailure("cancelled");  // That ends each thread's work.
    const std::string text =
        Cat("proving ", report.proofs.size() + 1, " of ", chosen.rules.size(), ": ", next.name);
    CallListener("on_progress", options.on_progress, text, listening);
  };
  const absl::Status worked = CatchingHookFailure([&] {
    prove::Prove(chosen.loaded, chosen.rules,
                 {.instances = options.instances,
                  .seed = options.seed,
                  .threads = options.threads,
                  .keep = options.samples,
                  .effort = options.effort,
                  .even_if_approximate = options.only},
                 {on_verdict, on_progress});
    return absl::OkStatus();
  });
  if (is_cancelled()) return absl::CancelledError("the proofs were cancelled");
  GRAFT_TRY(worked);
  GRAFT_TRY(listening);
  GRAFT_TRY(saving);
  return report;
}

}  // namespace graft_v1
