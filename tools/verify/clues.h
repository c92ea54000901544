// What a rule's own text says about the graphs that it fires on.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/program/program.h"

namespace graft::verify {

// The calls of defined functions, outermost first, in whose bodies an expression lies.
using CallPath = std::vector<const Expr*>;

// Visits `expr`, its parts, and the bodies of the functions that they call.
void Walk(const Expr& expr, absl::FunctionRef<void(const Expr&, const CallPath&)> visit);

// `expr`, or, if it is a function's parameter, the argument that it was given. `path` loses the
// calls that were left on the way.
const Expr& ArgumentOf(const Expr& expr, CallPath& path);

// A comparison, such as `shape(b) == shape(w)[1:]`, seen as a suggestion for one of its sides.
struct Hint {
  enum Aspect : uint8_t { kValue, kShape, kRank, kDType };
  int slot;           // The variable that it is about, or else
  std::string field;  // the parameter, of any node.
  Aspect aspect;
  bool is_list_of_them;  // After `in`.
  const Expr* other;
  CallPath path;
};

// A branch of a `|`, or one operator of a set.
struct Alternative {
  Span span;
  std::string text;
  const Dialect* dialect;  // An operator's; null for a branch.
};

struct Clues {
  Clues(const Transform& transform, const Registry& registry);

  const Transform& transform;
  const Registry& registry;
  std::vector<const Pattern*> roots;
  std::vector<const Dialect*> dialects;  // One, unless the target is `any`.
  std::vector<Alternative> alternatives;
  // An index into those, by the branch, or by the call and its operator.
  std::map<std::pair<const Pattern*, const OpDef*>, int> alternative_of;
  std::map<int, const Pattern*> definers;  // The `n @ …` of each node's name, by slot.
  std::vector<const Pattern*> tested;      // The calls that follow an `is`.
  std::vector<Hint> hints;
  std::vector<double> numbers;  // Those that its expressions spell out.
  std::vector<std::vector<int64_t>> lists;
  bool asks_for_ranges = false;

 private:
  void Read(const Pattern& pattern);
  void Read(const Expr& expr, const CallPath& path);
  void AddAlternative(const Pattern& pattern, const OpDef* op);
  void AddHint(const Expr& subject, const Expr& other, const CallPath& path, bool is_list);
  bool Calls(const Expr& expr, std::string_view function) const;
};

}  // namespace graft::verify
