// The lints. Each keeps silent where it is not sure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dsl/syntax/syntax.h"
#include "engine/program/program.h"

namespace graft::lint {

struct Finding {
  Span span;
  std::string message;
};

// Finds the names that a rule, a `pattern` or a `fn` binds and never uses, unless they start with
// `_`.
std::vector<Finding> UnusedNames(const Syntax& item);

// Returns why no valid model has a match of the rule, if that can be shown.
std::optional<Finding> WhyNeverMatches(const std::shared_ptr<const Program>& program,
                                       const Rule& rule);

// Returns whether `first` rewrites every node at which `second` matches, unless the rewrite is
// refused.
bool PreEmpts(const Rule& first, const Rule& second);
// Returns false if the rule pre-empts none.
bool MayPreEmpt(const Rule& rule);
// Returns expressions that a rule must have as well, to be pre-empted by this one.
std::vector<const Expr*> InsistedExpressions(const Rule& rule);

// ---- What the lints share.

// Returns the conditions that must all hold: the `where` clauses, split at each `and`.
std::vector<const Expr*> ConditionsOf(const Rule& rule);

// Returns whether `test` holds for the expression or for any within it, its functions' bodies
// included.
bool AnyPart(const Expr& expr, const std::function<bool(const Expr&)>& test);

}  // namespace graft::lint
