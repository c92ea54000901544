#include "records.h"

namespace graft::python {
namespace {

template <typename T, typename Convert>
nb::object IfAny(const std::optional<T>& item, Convert convert) {
  return item ? convert(*item) : nb::none();
}

template <typename Pairs>
nb::dict DictOf(const Pairs& pairs) {
  nb::dict dict;
  for (const auto& [key, value] : pairs) dict[nb::cast(key)] = value;
  return dict;
}

nb::object SourceRecord(const SourceText& source) {
  return Record("Source", source.file, source.line, source.column, source.text);
}

nb::object PlaceOfNode(Node node) { return Record("Place", node.op(), node.label()); }
nb::object PlaceRecord(const Explanation::Place& at) { return Record("Place", at.op, at.name); }

std::string NameOf(ResultCheck::Outcome outcome) {
  using enum ResultCheck::Outcome;
  return outcome == kEqual ? "equal" : outcome == kDifferent ? "different" : "not_evaluated";
}

nb::object CheckRecord(const ResultCheck& check) {
  const auto trial = [](const ResultCheck::Trial& each) {
    return Record("Trial", NameOf(each.outcome), each.signature, DictOf(each.sizes), each.detail);
  };
  return Record("Check", check.accepted, NameOf(check.outcome), check.detail, check.agreeing,
                check.not_evaluated, Each(check.trials, trial));
}

nb::object RuleRecord(const Report::Rule& rule) {
  return Record("RuleCount", rule.name, rule.rewrites, rule.refusals, rule.first_refusal,
                rule.approximate, rule.attempts, rule.matches, rule.taken_back, rule.seconds);
}

nb::object CounterexampleRecord(const Counterexample& found) {
  return Record("Counterexample", found.difference, found.test, found.rewritten,
                DictOf(found.inputs), DictOf(found.before), DictOf(found.after), found.saved);
}

}  // namespace

nb::object RecordOf(const Diagnostic& error) {
  return Record("Diagnostic", error.file, error.line, error.column, error.message, error.excerpt);
}

nb::object RecordOf(const Report& report) {
  const auto undeclared = [](const Report::Undeclared& group) {
    return Record("Undeclared", group.reason, group.nodes, group.operators);
  };
  const auto origins = [](const Report::Origins& entry) {
    return Record("Origins", PlaceOfNode(entry.node), entry.output, entry.from);
  };
  const auto illegal = [](const Report::Illegal& entry) {
    return Record("Illegal", PlaceOfNode(entry.node), entry.output, entry.reason, entry.lowerings);
  };
  const Report::Seconds& seconds = report.seconds;
  return Record("Report", report.nodes_before, report.nodes_after, report.rewrites,
                report.stopped_early, Each(report.rules, RuleRecord),
                Each(report.undeclared, undeclared), Each(report.forbidden, PlaceOfNode),
                IfAny(report.check, CheckRecord), Each(report.origins, origins),
                Each(report.illegal, illegal), report.regions,
                Record("Seconds", seconds.planning, seconds.rewriting, seconds.checking));
}

nb::object RecordOf(const Explanation::Miss& miss) {
  const auto note = [](const Explanation::Note& each) {
    return Record("Note", each.text, IfAny(each.source, SourceRecord));
  };
  return Record("Miss", miss.rule, miss.reason, SourceRecord(miss.source), miss.message,
                Each(miss.notes, note), miss.hint, Each(miss.roots, PlaceRecord));
}

nb::object RecordOf(const Explanation::Firing& firing) {
  return Record("Firing", firing.rule, PlaceRecord(firing.root));
}

nb::object RecordOf(const Difference::Change& change) {
  return Record("Change", change.kind, change.op, change.name, change.text, change.details);
}

nb::object RecordOf(const Verdict& verdict) {
  using enum Verdict::Kind;
  const std::string kind = verdict.kind == kPassed    ? "passed"
                           : verdict.kind == kRefuted ? "refuted"
                                                      : "untested";
  return Record("Verdict", verdict.rule, verdict.target, kind, SourceRecord(verdict.source),
                verdict.instances, verdict.attempts, verdict.unreached, verdict.reason,
                IfAny(verdict.counterexample, CounterexampleRecord));
}

nb::object RecordOf(const ConditionVerdict& verdict) {
  using enum ConditionVerdict::Kind;
  const std::string kind = verdict.kind == kNeeded   ? "needed"
                           : verdict.kind == kMarked ? "marked"
                           : verdict.kind == kHeld   ? "held"
                           : verdict.kind == kSpares ? "spares"
                                                     : "unexplained";
  return Record("ConditionVerdict", verdict.rule, verdict.target, SourceRecord(verdict.condition),
                kind, verdict.mark, verdict.test, verdict.refusal, verdict.example,
                verdict.instances, IfAny(verdict.counterexample, CounterexampleRecord));
}

nb::object RecordOf(const Proof& proof) {
  using enum Proof::Kind;
  const std::string kind = proof.kind == kProved    ? "proved"
                           : proof.kind == kRefuted ? "refuted"
                                                    : "open";
  return Record("Proof", proof.rule, proof.target, kind, SourceRecord(proof.source), proof.cases,
                proof.bound, proof.bases, proof.every_size, proof.reason, proof.place,
                IfAny(proof.counterexample, CounterexampleRecord));
}

nb::object RecordOf(const TestOutcome& test) {
  return Record("Outcome", test.name, test.target, SourceRecord(test.source), test.passed,
                test.failure, test.not_evaluated);
}

nb::object RecordOf(const LintReport::Warning& warning) {
  return Record("Lint", warning.file, warning.line, warning.column, warning.message,
                warning.excerpt, warning.lint);
}

}  // namespace graft::python
