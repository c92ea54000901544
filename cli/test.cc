// `test` and `check`, which load each file on its own, with its tests.
#include <cstdio>
#include <set>

#include <nlohmann/json.hpp>

#include "cli/common_flags.h"
#include "cli/file_errors.h"
#include "cli/input.h"
#include "cli/output.h"
#include "driver/rules.h"
#include "dsl/graph/literal_printer.h"
#include "formats/file.h"
#include "tools/lint/lint.h"
#include "tools/test/run_test.h"
#include "tools/test/update_tests.h"

namespace graft::cli {
namespace {

struct Request {
  std::vector<std::string> rules;
  bool json = false;
  bool update = false;
  bool strict = false;
};

using Visitor = std::function<void(const Loaded&, const std::string& path)>;

// Calls `visit` with each file that loads, or, if none is named, with the built-in rules and no
// path. Errors are printed, and added to `errors`.
absl::Status ForEachFile(const Request& flags, Json& errors, const Visitor& visit) {
  GRAFT_ASSIGN(std::vector<std::string> files, RuleFilesIn(flags.rules));
  for (size_t i = 0; i < std::max<size_t>(files.size(), 1); ++i) {
    LoadRequest request = StandardRequest(files.empty() ? files : std::vector{files[i]});
    request.tests = files.empty() ? LoadRequest::Tests::kBuiltIn : LoadRequest::Tests::kOwn;
    const std::string path = files.empty() ? "" : files[i];
    Diagnostics diagnostics;
    const absl::StatusOr<Loaded> loaded = Load(request, diagnostics);
    if (loaded.ok())
      visit(*loaded, path);
    else
      ReportFileError(path, loaded.status(), diagnostics, errors);
  }
  return absl::OkStatus();
}

// Returns the tests that changed.
absl::StatusOr<Json> UpdateFiles(const Request& flags) {
  if (flags.rules.empty()) return Invalid("--update needs the files to rewrite");
  if (std::ranges::count(flags.rules, kStandardStream) > 0)
    return Invalid("--update rewrites files, so it cannot take `-`");
  GRAFT_ASSIGN(const std::vector<std::string> files, RuleFilesIn(flags.rules));
  Json changed = Json::array();
  for (const std::string& path : files) {
    const absl::StatusOr<UpdatedTests> updated = UpdateTests(path);
    // A file that does not load is reported when its tests are run.
    if (!updated.ok() || updated->names.empty()) continue;
    GRAFT_TRY(WriteFile(path, updated->text));
    for (const std::string& name : updated->names) {
      changed.push_back({{"name", name}, {"file", path}});
      if (!flags.json) Print(Cat(path, ": updated: ", PrintString(name), '\n'));
    }
  }
  return changed;
}

absl::StatusOr<Exit> Test(const Request& flags) {
  GRAFT_ASSIGN(const Json updated, flags.update ? UpdateFiles(flags) : Json::array());
  Json tests = Json::array();
  Json errors = Json::array();
  int failed = 0;
  GRAFT_TRY(ForEachFile(flags, errors, [&](const Loaded& loaded, const std::string& /*path*/) {
    for (const TestCase& test : loaded.tests) {
      const TestResult result = RunTest(test);
      failed += !result.passed();
      tests.push_back({{"name", test.name},
                       {"target", test.target->name},
                       {"file", test.span.file->path},
                       {"line", test.span.line()},
                       {"passed", result.passed()}});
      if (!result.passed()) tests.back()["failure"] = result.failure;
      if (!result.not_evaluated.empty()) tests.back()["not_evaluated"] = result.not_evaluated;
      const std::string title = Cat(test.span.text(), " (", test.target->name, ")");
      if (flags.json) continue;
      if (!result.passed()) {
        Print(Cat(test.span.Location(), ": failed: ", title, '\n', Indented(result.failure, 2)));
      } else if (!result.not_evaluated.empty()) {
        Print(Cat(test.span.Location(), ": passed by structure alone: ", title, ": ",
                  result.not_evaluated, '\n'));
      }
    }
  }));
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

absl::StatusOr<Exit> Check(const Request& flags) {
  Json errors = Json::array();
  size_t rules = 0;
  size_t tests = 0;
  Linter linter;
  GRAFT_TRY(ForEachFile(flags, errors, [&](const Loaded& loaded, const std::string& path) {
    linter.Check(loaded.program, path);
    std::set<int> orders;  // A rule has a transform for each of its targets.
    for (const Transform& transform : loaded.program->transforms) {
      if (transform.kind == Transform::Kind::kRule && (flags.rules.empty() || !transform.imported))
        orders.insert(transform.order);
    }
    rules += orders.size();
    tests += loaded.tests.size();
  }));
  Json warnings = Json::array();
  for (const auto& [lint, at] : linter.Finish()) {
    warnings.push_back(DiagnosticToJson(at));
    warnings.back()["lint"] = lint;
    const std::string text =
        Cat(at.path, ':', at.line, ':', at.column, ": warning: ", at.message, '\n', at.excerpt);
    std::fputs(text.c_str(), stderr);
  }
  if (flags.json) {
    Print(Dump({{"version", 1},
                {"rules", rules},
                {"tests", tests},
                {"errors", errors},
                {"warnings", warnings}}));
  } else if (errors.empty()) {
    Print(Cat("no errors in ", Plural(rules, "rule"), " and ", Plural(tests, "test"),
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
  absl::StatusOr<Exit> Run() override { return Test(request_); }

  Request request_;
};

class CheckCommand final : public Command {
  void Declare(Flags& flags) override {
    AddFiles(flags, request_);
    flags.Add("--strict", request_.strict, "Exit with 1 if there is a warning");
  }
  absl::StatusOr<Exit> Run() override { return Check(request_); }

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
