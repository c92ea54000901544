// A rule's conditions taken apart, so that each can be tested as soon as what it reads is bound.
#pragma once

#include <vector>

#include <absl/container/flat_hash_set.h>

#include "engine/eval/builder.h"
#include "engine/program/program.h"

namespace graft {

using Slots = absl::flat_hash_set<int>;

// A search as it stands, for those who help it along.
struct SearchState {
  const Rule& rule;
  Frame& frame;
  int version;
  Builder* builder;
  RegionId region;
  uint32_t first_new_node;
};

// An expression of a clause, with what it takes to evaluate it ahead of its turn.
struct Excerpt {
  const Expr* expr;
  std::vector<const LetClause*> lets;  // Those that must be evaluated first, in order.
  Slots reads;                         // The rule's other variables that it and they read.

  // Returns the value, or unknown if one of the `lets` fails. It binds their names in `frame`.
  Datum Evaluate(Facts& facts, const SearchState& search, Frame& frame) const;
};

// The clauses between one of a rule's patterns and the next.
class Conditions {
 public:
  // The clauses begin at `first`.
  Conditions(const Rule& rule, size_t first);

  // Returns what must all be true for those clauses to hold: each operand of an `and` by itself.
  const std::vector<const Expr*>& conjuncts() const { return conjuncts_; }
  // Returns the excerpt for a part of a conjunct. Returns nothing if that cannot be evaluated ahead
  // of its turn: it builds nodes, calls the host, or reads a name whose meaning is still to settle.
  std::optional<Excerpt> ExcerptOf(const Expr& expr) const;
  // Returns whether an operand binds the slot to a value that another pattern may then replace, by
  // its node or its tensor.
  bool IsUnsettled(int slot) const { return unsettled_.contains(slot); }

 private:
  std::vector<const Expr*> conjuncts_;
  std::vector<const LetClause*> lets_;
  Slots variables_;  // All that the rule's patterns and `let` clauses bind.
  Slots unsettled_;
  Slots built_;  // They may hold what a `let` has built.
};

// Returns the slots that the pattern binds or compares, the lists of its repetitions included.
Slots SlotsOf(const Pattern& pattern);
// Returns the slots that the expression reads, those of its own loops and patterns included.
Slots SlotsOf(const Expr& expr);

// Returns whether no expression can tell the two apart, as it can two constants that are merely
// equal.
bool Identical(const Datum& a, const Datum& b);

}  // namespace graft
