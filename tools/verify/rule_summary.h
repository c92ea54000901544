// What a rule's own text says about the graphs that it fires on.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/program/program.h"
#include "tools/verify/landmarks.h"

namespace graft::verify {

// The calls of defined functions, outermost first, in whose bodies an expression lies.
using CallPath = std::vector<const ApplyExpr*>;

// Returns the call if `expr` calls the built-in function of that name, and null otherwise.
const CallExpr* AsCallOf(const Expr& expr, std::string_view function);

// Visits `expr`, its parts, and the bodies of the functions that they call.
void Walk(const Expr& expr, absl::FunctionRef<void(const Expr&, const CallPath&)> visit);

// Returns `expr`, or, if it is a function's parameter, the argument that it was given. `path` loses
// the calls that were left on the way.
const Expr& ArgumentOf(const Expr& expr, CallPath& path);

// A comparison, such as `shape(b) == shape(w)[1:]`, seen as a suggestion for one of its sides.
struct Hint {
  enum Aspect : uint8_t { kValue, kShape, kRank, kDType };
  int slot;           // The variable that the hint is about, or -1 if it is about a field.
  std::string field;  // The parameter that it is about, of any node.
  Aspect aspect;
  bool is_list_of_them;  // `other` stands after `in`, so it lists several suggestions.
  const Expr* other;     // The suggestion: the other side of the comparison.
  CallPath path;         // Leads to the comparison.
};

// A branch of a `|`, or one operator of a set.
struct Alternative {
  Span span;
  std::string text;
  const Dialect* dialect;  // The operator's dialect, or null for a branch.
};

// What the generators need to know of one rule, collected once.
struct RuleSummary {
  explicit RuleSummary(const Rule& rule);

  const Rule& rule;

  std::vector<const Pattern*> roots;
  std::vector<const Dialect*> dialects;  // There is one, unless the target is `any`.
  std::vector<Alternative> alternatives;
  // Gives an index into `alternatives`, by the branch, or by the call and its operator.
  std::map<std::pair<const Pattern*, const OpDef*>, int> alternative_of;
  std::map<int, const Pattern*> definers;  // The `n @ …` of each node's name, by slot.
  std::vector<const Pattern*> tested;      // The calls that follow an `is`.
  std::vector<Hint> hints;
  std::vector<double> numbers;              // The numbers that the rule's expressions spell out.
  std::vector<std::vector<int64_t>> lists;  // The lists of integers that they spell out.
  Landmarks landmarks;
  bool asks_for_ranges = false;

 private:
  void Read(const Pattern& pattern);
  void Read(const Expr& expr, const CallPath& path);
  void AddAlternative(const Pattern& pattern, const OpDef* op);
  void AddHint(const Expr& subject, const Expr& other, const CallPath& path, bool is_list);
};

}  // namespace graft::verify
