// `test` and `check`, which load each file on its own, with its tests.
#include <cstdio>

#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include "cli/common/file_errors.h"
#include "cli/common/flags.h"
#include "cli/common/input.h"
#include "graft/rule_files.h"

namespace graft::cli {
namespace {

struct Request {
  std::vector<std::string> rules;
  bool json = false;
  bool update = false;
  bool strict = false;
};

// Returns the tests that changed.
absl::StatusOr<Json> UpdateFiles(const Request& flags, const RuleSources& sources) {
  if (flags.rules.empty()) return Invalid("--update needs the files to rewrite");
  if (std::ranges::count(flags.rules, kStandardStream) > 0)
    return Invalid("--update rewrites files, so it cannot take `-`");
  GRAFT_ASSIGN(const std::vector<UpdatedTest> tests, UpdateExpectations(sources));
  Json changed = Json::array();
  for (const auto& [file, name] : tests) {
    changed.push_back({{"name", name}, {"file", file}});
    if (!flags.json) Print(Cat(file, ": updated: \"", absl::CEscape(name), "\"\n"));
  }
  return changed;
}

Json TestJson(const TestOutcome& test) {
  Json json = {{"name", test.name},
               {"target", test.target},
               {"file", test.source.file},
               {"line", test.source.line},
               {"passed", test.passed}};
  if (!test.passed) json["failure"] = test.failure;
  if (!test.not_evaluated.empty()) json["not_evaluated"] = test.not_evaluated;
  return json;
}

// A test that simply passes has no text.
std::string TestText(const TestOutcome& test) {
  const std::string place = Location(test.source);
  const std::string title = Cat(test.source.text, " (", test.target, ")");
  if (!test.passed) return Cat(place, ": failed: ", title, '\n', Indented(test.failure, 2));
  if (test.not_evaluated.empty()) return "";
  return Cat(place, ": passed by structure alone: ", title, ": ", test.not_evaluated, '\n');
}

absl::StatusOr<Exit> Test(const Request& flags, const RuleSources& sources) {
  GRAFT_ASSIGN(const Json updated, flags.update ? UpdateFiles(flags, sources) : Json::array());
  GRAFT_ASSIGN(const TestReport report, RunTests(sources));
  Json tests = Json::array();
  Json errors = Json::array();
  int failed = 0;
  for (const TestReport::File& file : report.files) {
    ReportFileError(file, errors);
    for (const TestOutcome& test : file.tests) {
      failed += !test.passed;
      tests.push_back(TestJson(test));
      if (!flags.json) Print(TestText(test));
    }
  }
  const int passed = static_cast<int>(tests.size()) - failed;
  if (flags.json) {
    Print(Dump({{"version", 1},
                {"passed", passed},
                {"failed", failed},
                {"tests", tests},
                {"errors", errors},
                {"updated", updated}}));
  } else if (errors.empty() || !tests.empty()) {
    Print(Cat(passed, " passed, ", failed, " failed\n"));
    if (flags.update && failed > 0)
      Print("A test is updated only if its rules keep the results and its targets agree.\n");
  }
  return !errors.empty() ? kBadInput : failed > 0 ? kFinding : kSuccess;
}

absl::StatusOr<Exit> Check(const Request& flags, const RuleSources& sources) {
  GRAFT_ASSIGN(const LintReport report, CheckRules(sources));
  Json errors = Json::array();
  for (const RuleFile& file : report.files) ReportFileError(file, errors);
  Json warnings = Json::array();
  for (const LintReport::Warning& warning : report.warnings) {
    warnings.push_back(DiagnosticToJson(warning));
    warnings.back()["lint"] = warning.lint;
    const std::string text =
        Cat(Location(warning), ": warning: ", warning.message, '\n', warning.excerpt);
    std::fputs(text.c_str(), stderr);
  }
  if (flags.json) {
    Print(Dump({{"version", 1},
                {"rules", report.rules},
                {"tests", report.tests},
                {"errors", errors},
                {"warnings", warnings}}));
  } else if (errors.empty()) {
    Print(Cat("no errors in ", Plural(report.rules, "rule"), " and ", Plural(report.tests, "test"),
              warnings.empty() ? "" : ", but " + Plural(warnings.size(), "warning"), '\n'));
  }
  return !errors.empty() ? kBadInput : flags.strict && !warnings.empty() ? kFinding : kSuccess;
}

void AddFiles(Flags& flags, Request& request) {
  flags.Add("FILE", request.rules, "", "Rule files or folders; without any, the built-in rules");
  AddJson(flags, request.json);
}

class TestCommand final : public Command {
  void Declare(Flags& flags) override {
    AddFiles(flags, request_);
    flags.Add("--update", request_.update,
              "Rewrite what failing tests expect, unless results change");
  }
  absl::StatusOr<Exit> Run() override { return Test(request_, Sources(request_.rules)); }

  Request request_;
};

class CheckCommand final : public Command {
  void Declare(Flags& flags) override {
    AddFiles(flags, request_);
    flags.Add("--strict", request_.strict, "Exit with 1 if there is a warning");
  }
  absl::StatusOr<Exit> Run() override { return Check(request_, Sources(request_.rules)); }

  Request request_;
};

const Registration<TestCommand> kTest(80, "test", "Run the `test` blocks of rule files",
                                      R"(  graft test my.graft
  graft test my-rules/
  graft test my.graft --update)");
const Registration<CheckCommand> kCheck(
    90, "check", "Report errors in rule files, unused names and rules that cannot fire",
    "  graft check my.graft\n  graft check --strict my-rules/");

}  // namespace
}  // namespace graft::cli
