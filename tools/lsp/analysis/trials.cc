#include "tools/lsp/analysis/trials.h"

#include "tools/prove/prove.h"
#include "tools/test/run_test.h"
#include "tools/verify/choose_rules.h"
#include "tools/verify/evidence.h"
#include "tools/verify/verify.h"

namespace graft::lsp {
namespace {

absl::Status NotRunnable(const std::string& name) {
  return Invalid(name, " is not in this file, has an error, or uses what has one");
}

absl::StatusOr<std::vector<const Rule*>> VersionsOf(const Loaded& loaded, const std::string& path,
                                                    const std::string& name) {
  std::vector<const Rule*> rules = RulesOf(loaded, path);
  std::erase_if(rules, [&](const Rule* rule) { return rule->name != name; });
  if (rules.empty()) return NotRunnable(Cat('`', name, '`'));
  return rules;
}

absl::StatusOr<TrialResult> Test(const Loaded& loaded, const std::string& path,
                                 const std::string& name) {
  TrialResult result;
  for (const TestCase& test : loaded.tests) {
    if (test.span.file->path != path || test.span.text() != name) continue;
    const TestResult outcome = RunTest(test);
    if (!outcome.passed())
      return TrialResult{Cat("failed for ", test.target->name), outcome.failure, /*failed=*/true};
    if (!outcome.not_evaluated.empty())
      result = {"passed by structure alone", outcome.not_evaluated};
    if (result.summary.empty()) result.summary = "passed";
  }
  if (result.summary.empty()) return NotRunnable(name);
  return result;
}

TrialResult Refuted(const Rule& rule, const verify::Case& counterexample) {
  const verify::Evidence evidence = verify::EvidenceOf(rule, counterexample);
  return {rule.target != nullptr ? Cat("refuted for ", rule.target->name) : "refuted",
          evidence.difference, /*failed=*/true, evidence.test};
}

absl::StatusOr<TrialResult> Verify(const Loaded& loaded, const std::string& path,
                                   const std::string& name) {
  GRAFT_ASSIGN(const std::vector<const Rule*> rules, VersionsOf(loaded, path, name));
  TrialResult result;
  int64_t instances = 0;
  std::vector<std::string> unreached;
  const auto hear = [&](const verify::RuleOutcome& outcome) {
    instances += outcome.instances;
    for (const auto& part : outcome.unreached) unreached.push_back(Cat('`', part.text, '`'));
    if (result.failed) return;
    if (outcome.counterexample)
      result = Refuted(*outcome.rule, *outcome.counterexample);
    else if (outcome.kind == verify::RuleOutcome::kUntested)
      result = {Cat("untested for ", verify::TargetOf(*outcome.rule)), outcome.reason};
  };
  verify::Verify(loaded, rules, {.even_if_approximate = {name}}, {hear});
  if (!result.summary.empty()) return result;
  return TrialResult{Cat("passed on ", Plural(instances, "instance")),
                     unreached.empty() ? "" : Cat("never reached: ", Join(unreached))};
}

absl::StatusOr<TrialResult> Prove(const Loaded& loaded, const std::string& path,
                                  const std::string& name) {
  GRAFT_ASSIGN(const std::vector<const Rule*> rules, VersionsOf(loaded, path, name));
  TrialResult result;
  std::vector<std::string> bounds;
  const auto hear = [&](const prove::Outcome& outcome) {
    const std::string target = outcome.rule->target != nullptr ? outcome.rule->target->name : "any";
    if (result.failed) return;
    if (outcome.counterexample)
      result = Refuted(*outcome.rule, *outcome.counterexample);
    else if (outcome.kind == prove::Outcome::kProved)
      bounds.push_back(Cat(target, ": for all values, and ", Join(outcome.bound.parts, "; ")));
    else
      result = {Cat("open for ", target), outcome.reason};
  };
  prove::Prove(loaded, rules, {.even_if_approximate = {name}}, {hear});
  if (!result.summary.empty()) return result;
  return TrialResult{"proved within a bound", Join(bounds, "\n")};
}

constexpr Trial kTrials[] = {
    {"graft.test", "test", Tag::kTest, Test},
    {"graft.verify", "verify", Tag::kRule, Verify},
    {"graft.prove", "prove", Tag::kRule, Prove},
};

}  // namespace

std::span<const Trial> Trials() { return kTrials; }

}  // namespace graft::lsp
