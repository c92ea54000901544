// Finds out what each condition of a rule is there for (docs/verify.md).
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/verify/rule_variants.h"
#include "tools/verify/verify.h"

namespace graft::verify {

// What was found for one condition, on any of its rule's targets.
struct ConditionOutcome {
  const Rule* rule;  // It is for the target of the counterexample or the test, if there is one.
  Span span;
  int number;  // Counts the rule's conditions from 1.
  std::string_view mark;
  const TestCase* test = nullptr;  // It passes, and fails without the condition.
  int64_t instances = 0;           // Counts the graphs on which only this condition stops the rule.
  std::string refusal;  // Why the engine refuses a rewrite that only this condition stops.
  std::optional<Case> counterexample;
  std::optional<Case> example;  // If nothing explains the condition: the smallest of the instances.
  std::vector<Case> kept;       // Some of the instances on which the results stay.
  std::shared_ptr<RuleVariants> variants;  // Their opposite() fires on those cases.
};

struct ConditionListener {
  std::function<void(const ConditionOutcome&)> verdict;  // Is called in the order of the text.
  // Is told the rule whose verdict is next, and how many conditions there are in all.
  std::function<void(const Rule&, size_t total)> progress;
};

// Drops each condition in turn. If `quick`, the first of a mark, a test, a refusal and a
// counterexample settles it, and the counterexample is not shrunk. The listener hears from one
// thread at a time.
void VerifyConditions(const Loaded& loaded, std::span<const Rule* const> rules,
                      const Options& options, bool quick, const ConditionListener& listener);

}  // namespace graft::verify
