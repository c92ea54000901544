// Testing and checking rule files, as `graft test` and `graft check` do. Each file or text of the
// sources is loaded on its own, with what it imports. Without any, the built-in rules are meant.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "graft/rules.h"

namespace graft_v1 {

// A file, and whether it loads.
struct RuleFile {
  std::string path;                // It is empty for the built-in rules.
  absl::Status status;             // The message of an error holds all that `errors` has.
  std::vector<Diagnostic> errors;  // They are as RuleSet::Compile gives them.
};

// What became of one `test` block, for one target.
struct TestOutcome {
  std::string name;
  std::string target;
  SourceText source;  // The test's name, where it is written.
  bool passed = false;
  std::string failure;  // Whole lines that tell why it failed.
  // If this is not empty, it tells why only the structure was compared, and not the results.
  std::string not_evaluated;
};

struct TestReport {
  struct File : RuleFile {
    std::vector<TestOutcome> tests;
  };

  bool passed = false;  // Every file loads, and every test passes.
  std::vector<File> files;
};

// Runs the `test` blocks. A test that fails or a file that does not load is part of the report, and
// no error.
absl::StatusOr<TestReport> RunTests(const RuleSources& sources = {});

struct UpdatedTest {
  std::string file;
  std::string name;
};

// Rewrites the files so that each failing test expects what its rules give, if it then passes. So a
// change of results is never accepted. Files that do not load are left alone. Fails for sources
// that have texts, or no files.
absl::StatusOr<std::vector<UpdatedTest>> UpdateExpectations(const RuleSources& sources);

struct LintReport {
  struct Warning : Diagnostic {
    std::string lint;  // "unused-name", "pre-empted" or "never-matches". More may come.
  };

  bool loads = false;  // Every file loads.
  std::vector<RuleFile> files;
  std::vector<Warning> warnings;  // They are sorted by file and line.
  int64_t rules = 0;              // The rules and tests of the files that load.
  int64_t tests = 0;
};

// Finds errors, unused names and rules that cannot fire. None of them makes the call fail.
absl::StatusOr<LintReport> CheckRules(const RuleSources& sources = {});

}  // namespace graft_v1
