// Compiling, testing, linting, formatting, verifying and proving rules.
#include "hooks.h"
#include "module.h"
#include "records.h"
#include "watch.h"

namespace graft::python {
namespace {

// Raises a RuleError unless the status is OK.
void NeedRules(const absl::Status& status, const std::vector<Diagnostic>& errors) {
  Need(absl::OkStatus());  // A hook's own exception comes first.
  if (status.ok()) return;
  Raise(Invoke(Import("graft.errors", "RuleError"), std::string(status.message()),
               RecordsOf(errors)));
}

RuleSet Compile(nb::handle rules) {
  const Call call;
  const RuleSources sources = SourcesOf(rules, nullptr);
  std::vector<Diagnostic> errors;
  const auto compiled = Released([&] { return RuleSet::Compile(sources, &errors); });
  NeedRules(compiled.status(), errors);
  return *compiled;
}

nb::list Test(nb::handle rules) {
  Call call;
  const RuleSources sources = SourcesOf(rules, &call);
  nb::list outcomes;
  for (const TestReport::File& file : Need(Released([&] { return RunTests(sources); })).files) {
    NeedRules(file.status, file.errors);
    outcomes.extend(RecordsOf(file.tests));
  }
  return outcomes;
}

nb::list UpdateTests(nb::handle rules) {
  Call call;
  const RuleSources sources = SourcesOf(rules, &call);
  return Each(Need(Released([&] { return UpdateExpectations(sources); })),
              [](const UpdatedTest& test) { return nb::make_tuple(test.file, test.name); });
}

nb::list Lint(nb::handle rules) {
  Call call;
  const RuleSources sources = SourcesOf(rules, &call);
  const LintReport report = Need(Released([&] { return CheckRules(sources); }));
  for (const RuleFile& file : report.files) NeedRules(file.status, file.errors);
  return RecordsOf(report.warnings);
}

// Reads what the searches share. `Found` is what the listener hears of.
template <typename Found, typename Options>
void ReadSearchOptions(const nb::dict& given, Watch& watch, Options& options) {
  ReadOption(given, "only", options.only);
  ReadOption(given, "targets", options.targets);
  ReadOption(given, "instances", options.instances);
  ReadOption(given, "seed", options.seed);
  ReadOption(given, "threads", options.threads);
  ReadOption(given, "save", options.save);
  ReadOption(given, "samples", options.samples);
  options.cancel = watch.flag();
  options.on_progress = watch.ProgressListener();
  options.on_verdict = watch.Listener<const Found&>(
      "on_verdict",
      [](nb::handle function, const Found& each) { Invoke(function, RecordOf(each)); });
}

nb::list VerifyRules(nb::handle rules, const nb::dict& given) {
  Call call;
  const RuleSources sources = SourcesOf(rules, &call);
  VerifyOptions options;
  Watch watch(given);
  ReadSearchOptions<Verdict>(given, watch, options);
  return RecordsOf(Need(Released([&] { return Verify(sources, options); })).verdicts);
}

nb::list ProveRules(nb::handle rules, const nb::dict& given) {
  Call call;
  const RuleSources sources = SourcesOf(rules, &call);
  ProveOptions options;
  Watch watch(given);
  ReadSearchOptions<Proof>(given, watch, options);
  ReadOption(given, "effort", options.effort);
  return RecordsOf(Need(Released([&] { return Prove(sources, options); })).proofs);
}

nb::list VerifyTheirConditions(nb::handle rules, const nb::dict& given) {
  Call call;
  const RuleSources sources = SourcesOf(rules, &call);
  ConditionOptions options;
  Watch watch(given);
  ReadSearchOptions<ConditionVerdict>(given, watch, options);
  ReadOption(given, "quick", options.quick);
  return RecordsOf(Need(Released([&] { return VerifyConditions(sources, options); })).verdicts);
}

std::string Format(const std::string& name, const std::string& text) {
  const Call call;
  std::vector<Diagnostic> errors;
  const absl::StatusOr<std::string> formatted = FormatText({name, text}, &errors);
  NeedRules(formatted.status(), errors);
  return *formatted;
}

}  // namespace

void BindRules(nb::module_& module) {
  nb::class_<RuleSet>(module, "RuleSet")
      .def_prop_ro("files", &RuleSet::files)
      .def("opt_ins", [](const RuleSet& self, const std::string& pipeline) {
        return Each(self.OptIns(pipeline), [](const RuleSet::OptIn& each) { return each.name; });
      });
  module.def("compile", Compile);
  module.def("test", Test);
  module.def("update_tests", UpdateTests);
  module.def("lint", Lint);
  module.def("verify", VerifyRules);
  module.def("verify_conditions", VerifyTheirConditions);
  module.def("prove", ProveRules);
  module.def("format", Format);
}

}  // namespace graft::python
