// How the binder and the replacer tell a debugger where an attempt fails. They call a probe only on
// the paths that fail, before anything is taken back, so it can still read the frame, the matched
// nodes and what the rule has built.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/base/ids.h"

namespace graft {

struct Pattern;

struct Mismatch {
  enum class Kind : uint8_t {
    // `pattern` does not match `value`, which was reached through `use`.
    kOperator,       // It is not that output of such a node, in the root's graph.
    kAbsent,         // There is no value.
    kNotConstant,    // The pattern says `const`.
    kLiteral,        // It is not a constant filled with the literal.
    kMayWiden,       // It is such a constant, but broadcasting it may widen the result.
    kDiffers,        // The slot `index` holds something else.
    kUnmentioned,    // Its node's argument `index` is not at its default.
    kArgument,       // Its node's argument `index` does not match.
    kRequirement,    // Its node does not provably mean what the operator is declared to.
    kOperandCount,   // Its node has more operands than the pattern.
    kNoOperandFits,  // No operand of its node suits the pattern's operand `index`.
    kAllOutputs,     // The operands from it on are not all outputs of one node, in order.

    // The patterns so far have matched.
    kNoFurtherRoot,  // There is no other node to try for the `also` that is clause `index`.
    kStrayUse,       // `value`, of the node that `pattern` matched, has `use` too.
    kQuantized,      // The node that `pattern` matched has `value`, which is quantized.
    kClause,         // Clause `index` is false or unknown, or cannot be unpacked.

    // The replacer declines a match, without a refusal.
    kNoResult,     // Replacement `index` is unknown, or has nothing to replace.
    kOtherOutput,  // `value`, a root's output that is neither matched nor replaced, has `use`.
    kNoChange,     // The replacement is what the pattern matched.
  };

  Kind kind;
  const Pattern* pattern = nullptr;
  ValueId value;
  UseId use;
  int index = -1;

  bool is_in_pattern() const { return kind < Kind::kNoFurtherRoot; }
};

class Probe {
 public:
  virtual ~Probe() = default;

  // Returning true makes the search overlook the mismatch, to see how well the rest would fit. That
  // leaves names unbound, so it is allowed only in a pattern that no clause or replacement follows.
  virtual bool Missed(const Mismatch& mismatch) = 0;
  // The search returns to a choice. What happened while Binder::open_choices() was above
  // `open_choices` is undone.
  virtual void Backtracked(size_t open_choices) = 0;
};

}  // namespace graft
