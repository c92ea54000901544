// One way through a rule's expressions, with what must hold for it to be taken.
//
// Where a branch depends on unknowns, the expressions are evaluated once for each outcome.
#pragma once

#include <vector>

#include "tools/prove/terms/terms.h"

namespace graft::prove {

class Path {
 public:
  explicit Path(Terms& terms) : terms_(terms) {}

  Term given() const { return given_; }
  void Assume(Term truth) { given_ = terms_.And(given_, truth); }
  // Returns whether `truth` holds on this way, and assumes that.
  bool Decide(Term truth) {
    const Term if_true = terms_.And(given_, truth);
    const Term if_false = terms_.And(given_, terms_.Not(truth));
    if (if_true == Terms::kFalse || if_false == Terms::kFalse) return if_false == Terms::kFalse;
    if (next_ == decisions_.size()) decisions_.push_back(true);
    const bool holds = decisions_[next_++];
    given_ = holds ? if_true : if_false;
    return holds;
  }
  // Returns an unknown that is no element of the graph. Those have names from zero up.
  Term Fresh(DType dtype) { return terms_.Unknown(--fresh_, dtype); }

  // Starts on the next way, or returns false if there is none.
  bool Advance() {
    while (!decisions_.empty() && !decisions_.back()) decisions_.pop_back();
    if (decisions_.empty()) return false;
    decisions_.back() = false;
    next_ = 0;
    fresh_ = 0;
    given_ = Terms::kTrue;
    return true;
  }

 private:
  Terms& terms_;
  Term given_ = Terms::kTrue;
  std::vector<bool> decisions_;
  size_t next_ = 0;
  int64_t fresh_ = 0;
};

}  // namespace graft::prove
