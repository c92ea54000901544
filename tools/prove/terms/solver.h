// Decides whether a truth follows from others: by their forms if it can, and else by asking Z3.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "tools/prove/terms/smt.h"
#include "tools/prove/terms/z3.h"

namespace graft::prove {

// Values of unknowns, with 0 and 1 for truths.
using Assignment = absl::flat_hash_map<Term, Number>;

class Solver {
 public:
  explicit Solver(Terms& terms) : terms_(terms) {}

  // Returns true only if `goal` holds wherever `given` does. Fails if that needs Z3, and there is
  // none.
  absl::StatusOr<bool> Follows(Term given, Term goal);
  // Returns values at which `truth` may hold. They are only a guess, since the solver does not know
  // all functions.
  std::optional<Assignment> Guess(Term truth);

  // Returns what Z3 has been asked, in units of about 10 microseconds.
  int64_t effort() const { return effort_; }

 private:
  absl::StatusOr<bool> HasNoSolution(std::span<const Term> truths, Encoding encoding);
  absl::StatusOr<bool> FollowsFromSome(std::span<const Term> premises, Term goal);
  absl::StatusOr<std::string> Ask(const Script& script, Encoding encoding, bool wants_values);

  Terms& terms_;
  Z3 z3_;
  absl::flat_hash_map<std::pair<Term, Term>, bool> settled_;
  absl::flat_hash_map<std::string, bool> unsolvable_;  // By the text of the question.
  int64_t effort_ = 0;
  int64_t z3_steps_ = 0;
};

}  // namespace graft::prove
