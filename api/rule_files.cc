#include "graft/rule_files.h"

#include <set>

#include "api/bridge.h"
#include "api/sources.h"
#include "engine/base/line_index.h"
#include "formats/file.h"
#include "tools/lint/lint.h"
#include "tools/test/run_test.h"
#include "tools/test/update_tests.h"

namespace graft_v1 {
namespace {

// Calls `visit` with each file, and with what it loads as, or null if it does not load.
absl::Status ForEachFile(const RuleSources& sources,
                         absl::FunctionRef<void(RuleFile, const graft::Loaded*)> visit) {
  GRAFT_ASSIGN(graft::LoadRequest request, RequestFor(sources));
  AskForTests(request);
  const std::vector<std::string> paths = request.paths;
  // A user's file needs only the built-in items that it uses. Without one, all are checked.
  request.names = paths.empty() ? std::nullopt : std::optional(std::vector<std::string>());
  return CatchingHookFailure([&] {
    for (size_t i = 0; i < std::max<size_t>(paths.size(), 1); ++i) {
      RuleFile file;
      if (!paths.empty()) request.paths = {file.path = paths[i]};
      const absl::StatusOr<graft::Loaded> loaded = LoadSources(sources, request, &file.errors);
      file.status = loaded.status();
      visit(std::move(file), loaded.ok() ? &*loaded : nullptr);
    }
    return absl::OkStatus();
  });
}

// A rule is compiled once for each of its targets, and counts once.
int64_t CountRules(const graft::Program& program, bool with_imported) {
  std::set<int> orders;
  for (const graft::Transform& transform : program.transforms) {
    if (transform.kind == graft::Transform::Kind::kRule && (with_imported || !transform.imported))
      orders.insert(transform.order);
  }
  return std::ssize(orders);
}

}  // namespace

absl::StatusOr<TestReport> RunTests(const RuleSources& sources) {
  TestReport report = {.passed = true};
  GRAFT_TRY(ForEachFile(sources, [&](RuleFile file, const graft::Loaded* loaded) {
    report.files.push_back({std::move(file)});
    report.passed &= loaded != nullptr;
    if (loaded == nullptr) return;
    graft::TestRunner runner;
    graft::LineIndex lines;
    for (const graft::TestCase& test : loaded->tests) {
      const graft::TestResult result = runner.Run(test);
      const graft::Span at = test.span;
      const SourceText source = {at.file->path, lines.LineOf(at), at.column(),
                                 std::string(at.text())};
      report.passed &= result.passed();
      report.files.back().tests.push_back({test.name, test.target->name, source, result.passed(),
                                           result.failure, result.not_evaluated});
    }
  }));
  return report;
}

absl::StatusOr<std::vector<UpdatedTest>> UpdateExpectations(const RuleSources& sources) {
  if (sources.files.empty() || !sources.texts.empty())
    return Invalid("only the tests of files can be updated");
  GRAFT_ASSIGN(const graft::LoadRequest request, RequestFor(sources));
  return CatchingHookFailure([&]() -> absl::StatusOr<std::vector<UpdatedTest>> {
    std::vector<UpdatedTest> tests;
    for (const std::string& path : request.paths) {
      const auto updated = graft::UpdateTests(path, request.registry);
      if (!updated.ok() || updated->names.empty()) continue;
      GRAFT_TRY(graft::WriteFile(path, updated->text));
      for (const std::string& name : updated->names) tests.push_back({path, name});
    }
    return tests;
  });
}

absl::StatusOr<LintReport> CheckRules(const RuleSources& sources) {
  LintReport report = {.loads = true};
  graft::Linter linter;
  GRAFT_TRY(ForEachFile(sources, [&](RuleFile file, const graft::Loaded* loaded) {
    report.loads &= loaded != nullptr;
    if (loaded != nullptr) {
      linter.Check(loaded->program, file.path);
      report.rules += CountRules(*loaded->program, file.path.empty());
      report.tests += std::ssize(loaded->tests);
    }
    report.files.push_back(std::move(file));
  }));
  for (const auto& [lint, diagnostic] : linter.Finish())
    report.warnings.push_back({DiagnosticOf(diagnostic), lint});
  return report;
}

}  // namespace graft_v1
