// Which rules are verified, and which tests belong to each.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "dsl/sema/loader.h"
#include "tools/verify/sample.h"

namespace graft::verify {

// Returns the rules that `only` names, directly or through groups and pipelines. If it is empty:
// those of the user's own files, or, if there are none, the built-in ones.
absl::StatusOr<std::vector<const Rule*>> ChooseRules(const Program& program, bool has_own_files,
                                                     std::span<const std::string> only);

// Returns the name of the rule's dialect, or "any".
std::string TargetOf(const Rule& rule);

// Drops the rules for other dialects, unless `targets` is empty. Those for any dialect stay.
absl::Status KeepTargets(const Program& program, std::span<const std::string> targets,
                         std::vector<const Rule*>& rules);

// Returns, for each rule, the tests that apply it.
std::vector<std::vector<const TestCase*>> TestCasesOf(std::span<const Rule* const> rules,
                                                      std::span<const TestCase> tests);

// Returns the graphs of those tests.
std::vector<std::vector<Sample>> TestsOf(std::span<const Rule* const> rules,
                                         std::span<const TestCase> tests);

}  // namespace graft::verify
