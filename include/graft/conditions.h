// Finding out what each condition of a rule is there for, as `graft verify --conditions` does
// (docs/verify.md).
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "graft/rules.h"
#include "graft/verify.h"

namespace graft_v1 {

// What was found for one condition, which is a part of a `where` that `and` joins to the others.
struct ConditionVerdict {
  // The first that applies: without the condition the rule changes results; it is marked; without
  // it a test fails; without it the engine refuses a rewrite; none of these.
  enum class Kind : uint8_t { kNeeded, kMarked, kHeld, kSpares, kUnexplained };

  std::string rule;
  std::string target;  // That of the counterexample or the test, or else the rule's first.
  SourceText condition;
  Kind kind = Kind::kUnexplained;
  std::string mark;  // "cost", "precision", "runtime", or empty.
  std::string test;  // The name of a test that fails without the condition, or empty.
  std::string
      refusal;  // Why the engine refuses a rewrite that only this condition stops, or empty.
  // With kUnexplained, unless `instances` is 0: a `test` block that fails without the condition.
  std::string example;
  int64_t instances = 0;  // The graphs tried on which only this condition stops the rule.
  std::optional<Counterexample> counterexample;
};

// The members that VerifyOptions has too mean the same, for each condition instead of each rule.
struct ConditionOptions {
  std::vector<std::string> only = {};
  std::vector<std::string> targets = {};
  int64_t instances = 2000;
  int64_t seed = 0;
  int64_t threads = 0;
  std::string save = {};
  int64_t samples = 0;
  // The first explanation that is found suffices, and no counterexample is shrunk.
  bool quick = false;
  bool allow_unchecked = false;  // An unexplained condition does not keep the report from passing.

  std::function<void(const ConditionVerdict&)> on_verdict = {};
  std::function<void(std::string_view text)> on_progress = {};
  const std::atomic<bool>* cancel = nullptr;
};

struct ConditionReport {
  bool passed = false;                     // No condition is unexplained, unless that is allowed.
  std::vector<ConditionVerdict> verdicts;  // They are in the order of the text.
};

// Drops each condition in turn. The same sources and options give the same verdicts.
absl::StatusOr<ConditionReport> VerifyConditions(const RuleSources& sources = {},
                                                 const ConditionOptions& options = {});

}  // namespace graft_v1
