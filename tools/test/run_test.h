// Runs a rule file's `test` blocks.
#pragma once

#include <memory>
#include <string>

#include <absl/container/flat_hash_map.h>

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

// Returns the plan that applies the test's rules.
Plan PlanOf(const TestCase& test);

// Runs tests of one program. Those that apply the same rules share a plan.
class TestRunner {
 public:
  TestResult Run(const TestCase& test);
  std::shared_ptr<const Plan> PlanFor(const TestCase& test);

 private:
  // By where the list of rules lies. A plan is kept only once a second test has asked for it.
  absl::flat_hash_map<const Group::Member*, std::shared_ptr<const Plan>> plans_;
};

}  // namespace graft
