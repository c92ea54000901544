// Runs a rule file's `test` blocks.
#pragma once

#include <string>

#include "dsl/sema/loader.h"
#include "engine/run/rewriter.h"

namespace graft {

struct TestResult {
  std::string failure;        // Empty if it passed; otherwise whole lines.
  std::string not_evaluated;  // Why the results before and after were not compared, if they differ
                              // in structure.
  RewriteReport report;

  bool passed() const { return failure.empty(); }
};

// A test passes if the rules give the expected structure and, as far as the graph can be
// evaluated, keep its results.
TestResult RunTest(const TestCase& test);

}  // namespace graft
