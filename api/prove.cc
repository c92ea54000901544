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
  Reporter reporter(options, chosen);
  const auto on_verdict = [&](const prove::Outcome& found) {
    Proof& proof = report.proofs.emplace_back(ProofOf(found));
    report.passed &= proof.kind == Proof::Kind::kProved ||
                     (proof.kind == Proof::Kind::kOpen && options.allow_unchecked);
    reporter.Save(proof, *found.rule, found);
    reporter.Tell(proof);
  };
  const auto on_progress = [&](const graft::Rule& next) {
    reporter.TellProgress(
        Cat("proving ", report.proofs.size() + 1, " of ", chosen.rules.size(), ": ", next.name));
  };
  const auto work = [&] {
    prove::Prove(chosen.loaded, chosen.rules,
                 {.instances = options.instances,
                  .seed = options.seed,
                  .threads = options.threads,
                  .keep = options.samples,
                  .effort = options.effort,
                  .even_if_approximate = options.only},
                 {on_verdict, on_progress});
  };
  GRAFT_TRY(reporter.Run(work, "the proofs were cancelled"));
  return report;
}

}  // namespace graft_v1
