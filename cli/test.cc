// `test` and `check`, which load each file on its own, with its tests.
#include <set>

#include <nlohmann/json.hpp>

#include "cli/common_flags.h"
#include "cli/output.h"
#include "debug/run_test.h"
#include "driver/rules.h"

namespace graft::cli {
namespace {

struct Request {
  std::vector<std::string> rules;
  bool json = false;
};

// Calls `visit` with each file that loads, or with the built-in rules if none is named. Errors are
// printed, and added to `errors`.
absl::Status ForEachFile(const Request& flags, Json& errors,
                         const std::function<void(const Loaded&)>& visit) {
  GRAFT_ASSIGN(std::vector<std::string> files, RuleFilesIn(flags.rules));
  for (size_t i = 0; i < std::max<size_t>(files.size(), 1); ++i) {
    LoadRequest request = StandardRequest(files.empty() ? files : std::vector{files[i]});
    request.tests = files.empty() ? LoadRequest::Tests::kBuiltIn : LoadRequest::Tests::kOwn;
    Diagnostics diagnostics;
    const absl::StatusOr<Loaded> loaded = Load(request, diagnostics);
    if (loaded.ok()) {
      visit(*loaded);
      continue;
    }
    PrintError(loaded.status());
    if (!HasDiagnostics(loaded.status()))
      errors.push_back({{"file", files[i]}, {"message", std::string(loaded.status().message())}});
    for (const Diagnostic& d : diagnostics.Sorted()) {
      errors.push_back(
          {{"file", d.path}, {"line", d.line}, {"column", d.column}, {"message", d.message}});
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Exit> Test(const Request& flags) {
  Json tests = Json::array();
  Json errors = Json::array();
  int failed = 0;
  GRAFT_TRY(ForEachFile(flags, errors, [&](const Loaded& loaded) {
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
    Print(Dump({{"passed", passed}, {"failed", failed}, {"tests", tests}, {"errors", errors}}));
  } else if (errors.empty() || !tests.empty()) {
    Print(Cat(passed, " passed, ", failed, " failed\n"));
  }
  return !errors.empty() ? kBadInput : failed > 0 ? kFinding : kSuccess;
}

absl::StatusOr<Exit> Check(const Request& flags) {
  Json errors = Json::array();
  size_t rules = 0;
  size_t tests = 0;
  GRAFT_TRY(ForEachFile(flags, errors, [&](const Loaded& loaded) {
    std::set<int> orders;  // A rule has a knob for each of its targets.
    for (const Knob& knob : loaded.program->knobs) {
      if (knob.kind == Knob::Kind::kRule && (flags.rules.empty() || !knob.imported))
        orders.insert(knob.order);
    }
    rules += orders.size();
    tests += loaded.tests.size();
  }));
  if (flags.json) {
    Print(Dump({{"rules", rules}, {"tests", tests}, {"errors", errors}}));
  } else if (errors.empty()) {
    Print(Cat("no errors in ", Plural(rules, "rule"), " and ", Plural(tests, "test"), '\n'));
  }
  return errors.empty() ? kSuccess : kBadInput;
}

template <absl::StatusOr<Exit> (*kRun)(const Request&)>
class FilesCommand final : public Command {
  void Declare(Flags& flags) override {
    flags.Add("FILE", request_.rules, "", "Rule files or folders; without any, the built-in rules");
    AddJson(flags, request_.json);
  }
  absl::StatusOr<Exit> Run() override { return kRun(request_); }

  Request request_;
};

const Registration<FilesCommand<Test>> kTest(80, "test", "Run the `test` blocks of rule files",
                                             "  graft test my.graft\n  graft test my-rules/");
const Registration<FilesCommand<Check>> kCheck(90, "check",
                                               "Load rule files, and report their errors",
                                               "  graft check my.graft");

}  // namespace
}  // namespace graft::cli
