// A rule that is one tree replaced by another, with no clauses, compiled to a few flat tables.
//
// Large rule sets are mostly generated ones of this kind. For them the binder's search and the
// builder's checks have one possible outcome, which is settled here when the rules load. A shortcut
// only ever does what the general path would, and leaves to that path whatever is out of the
// ordinary: a default, another operand order, a shared value, a constant to fold, a refusal.
#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

#include "engine/eval/builder.h"
#include "engine/match/binder.h"
#include "engine/program/program.h"

namespace graft {

// Values are held in registers. The root's is 0, and each node, matched or built, takes the next
// ones: a matched node for its operands, a built one for its result.
struct Shortcut {
  static constexpr size_t kMaxRegisters = 64;
  static constexpr size_t kMaxOperands = 8;

  struct Call {
    const OpDef* op;
    uint8_t result;  // A register.
    uint8_t num_operands;
    bool shared;
  };
  struct Same {
    uint8_t a, b;  // Registers.
  };
  // A parameter of one of `calls`.
  struct Place {
    uint8_t call, param;
  };
  struct ParamTest {
    enum Kind : uint8_t { kAbsent, kReadable, kInt, kLiteral, kSame } kind;
    Place place;
    Place other;  // With kSame.
    union {
      int64_t number;
      const Datum* literal;
    };
  };
  struct Copy {
    Place from;
    uint8_t to;  // A parameter of the new node.
  };
  struct Build {
    const OpDef* op;
    uint8_t num_operands;
    std::array<uint8_t, kMaxOperands> operands;  // Registers.
    std::span<const Datum> params;
    std::span<const Copy> copies;
  };

  std::span<const Call> calls;  // The root first.
  std::span<const Same> sames;
  std::span<const ParamTest> tests;
  std::span<const Build> builds;
  uint8_t replacement;  // A register.
  bool has_choices;     // An operator is commutative, so a mismatch is not final.
};

// The shortcuts of one phase. They never change, so threads can share them.
class Shortcuts {
 public:
  explicit Shortcuts(std::span<const Rule* const> rules);

  // Returns the shortcut of the rule with this index, or null if it has none.
  const Shortcut* Of(uint32_t rule) const { return shortcuts_[rule]; }

 private:
  std::pmr::monotonic_buffer_resource memory_;  // A rule's tables lie together.
  std::vector<std::vector<Datum>> params_;
  std::vector<const Shortcut*> shortcuts_;
};

class ShortcutRunner {
 public:
  ShortcutRunner(Facts& facts, Builder& builder)
      : facts_(facts), graph_(facts.graph()), builder_(builder) {}

  enum Outcome : uint8_t { kMatch, kNoMatch, kAskBinder };
  // Tests the shortcut's pattern at `root`, and changes nothing.
  Outcome Match(const Shortcut& shortcut, NodeId root);

  // Returns the nodes of the last match, the root first.
  const std::vector<Matched>& matched() const { return matched_; }
  // Adds the replacement for the last match, within a transaction. Returns none to leave it to the
  // general path.
  ValueId Build(const Shortcut& shortcut);

 private:
  Outcome MatchCalls(const Shortcut& shortcut, NodeId root);
  Outcome Test(const Shortcut::ParamTest& test) const;
  const Datum& ParamAt(Shortcut::Place place) const {
    return graph_.params(matched_[place.call].node)[place.param];
  }

  Facts& facts_;
  Graph& graph_;
  Builder& builder_;
  std::array<ValueId, Shortcut::kMaxRegisters> registers_;
  size_t used_ = 0;
  std::vector<Matched> matched_;
  std::vector<Datum> params_;
};

}  // namespace graft
