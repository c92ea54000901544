#include "cli/run/conditions.h"

#include <cstdio>
#include <map>

#include <nlohmann/json.hpp>

#include "cli/common/progress.h"
#include "cli/run/searches.h"

namespace graft::cli {
namespace {

using Kind = ConditionVerdict::Kind;

const char* NameOf(Kind kind) {
  return kind == Kind::kNeeded   ? "needed"
         : kind == Kind::kMarked ? "marked"
         : kind == Kind::kHeld   ? "held"
         : kind == Kind::kSpares ? "spares"
                                 : "unexplained";
}

std::string Finding(const ConditionVerdict& verdict, bool quick) {
  if (verdict.counterexample) {
    const Counterexample& evidence = *verdict.counterexample;
    return Cat(verdict.mark.empty() ? "" : Cat("it is marked `for ", verdict.mark, "`, but "),
               "without it, for ", verdict.target, ", ",
               quick ? evidence.difference + '\n' : CounterexampleAsText(evidence));
  }
  if (verdict.kind == Kind::kMarked) return Cat("it is there for ", verdict.mark, '\n');
  if (verdict.kind == Kind::kHeld) return Cat("without it the test \"", verdict.test, "\" fails\n");
  if (verdict.kind == Kind::kSpares)
    return Cat("without it a rewrite is refused at ", OneLine(verdict.refusal), '\n');
  return Cat("no test fails without it, and ",
             verdict.instances == 0
                 ? "no graph was found on which it alone stops the rule"
                 : Cat("results stay the same on ", Plural(verdict.instances, "graph"),
                       " on which it alone stops the rule"),
             '\n', verdict.example.empty() ? "" : Cat('\n', Indented(verdict.example, 2), '\n'));
}

std::string AsText(const ConditionVerdict& verdict, bool quick) {
  return Cat(Location(verdict.condition), ": ", NameOf(verdict.kind), ": `",
             OneLine(verdict.condition.text), "` in ", verdict.rule, ": ", Finding(verdict, quick));
}

std::string AsJson(const ConditionVerdict& verdict) {
  Json json = {{"version", 1},
               {"rule", verdict.rule},
               {"target", verdict.target},
               {"condition", OneLine(verdict.condition.text)},
               {"verdict", NameOf(verdict.kind)},
               {"instances", verdict.instances},
               {"file", verdict.condition.file},
               {"line", verdict.condition.line},
               {"column", verdict.condition.column}};
  if (!verdict.mark.empty()) json["mark"] = verdict.mark;
  if (!verdict.test.empty()) json["test"] = verdict.test;
  if (!verdict.refusal.empty()) json["refusal"] = verdict.refusal;
  if (!verdict.example.empty()) json["example"] = verdict.example;
  if (verdict.counterexample)
    json["counterexample"] = CounterexampleAsJson(*verdict.counterexample);
  return DumpLine(json);
}

}  // namespace

absl::StatusOr<Exit> RunConditions(const RuleSources& sources, const VerifyOptions& shared,
                                   bool quick, bool json) {
  Progress progress;
  std::map<Kind, int> counts;
  const auto on_verdict = [&](const ConditionVerdict& verdict) {
    ++counts[verdict.kind];
    progress.Clear();
    Print(json ? AsJson(verdict) : AsText(verdict, quick));
    std::fflush(stdout);
  };
  const absl::StatusOr<ConditionReport> report = VerifyConditions(
      sources, {.only = shared.only,
                .targets = shared.targets,
                .instances = shared.instances,
                .seed = shared.seed,
                .threads = shared.threads,
                .save = shared.save,
                .samples = shared.samples,
                .quick = quick,
                .allow_unchecked = shared.allow_unchecked,
                .on_verdict = on_verdict,
                .on_progress = [&](std::string_view text) { progress.Show(text); }});
  progress.Clear();
  // The verdicts hold even if a counterexample could not be saved.
  if (!json && (report.ok() || !counts.empty())) {
    Print(Cat(counts[Kind::kNeeded], " needed, ", counts[Kind::kMarked], " marked, ",
              counts[Kind::kHeld], " held, ", counts[Kind::kSpares], " sparing a refusal, ",
              counts[Kind::kUnexplained], " unexplained\n"));
  }
  GRAFT_TRY(report.status());
  return report->passed ? kSuccess : kFinding;
}

}  // namespace graft::cli
