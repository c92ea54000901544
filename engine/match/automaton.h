// The filter in front of the binder: all the patterns of a phase as one bottom-up tree automaton.
//
// Each item (see items.h) is indexed by one of its tests, its anchor: the one that seems the least
// likely to pass. A node is looked up by its literals and by its operands' states, so it meets only
// the items whose anchors it passes, however many rules there are. Their other tests are then
// checked, though of an operand only the operator. So a node's state, the set of items that match
// there and that are some item's anchor, follows from its operands' states, and is mostly empty.
// The filter may say too much, never too little.
//
// This class is built when rules load, and never changes. A Labeler runs it on one graph.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/match/footprints.h"
#include "engine/program/program.h"

namespace graft {

class Automaton {
 public:
  // What a test can ask of an operand: that it is a constant, that its node has some operator, or
  // that an item matches there. An item without tests is known by its operator's symbol.
  using Symbol = uint32_t;
  static constexpr Symbol kNothing = 1;  // An input, an absent operand or an undeclared operator.
  static constexpr Symbol kConstant = 2;
  static constexpr Symbol kFirstItem = 1 << 30;  // It is above every operator's symbol.
  static Symbol SymbolOf(const OpDef& op) { return op.declared() ? kConstant + op.id : kNothing; }
  // Sets of operators are 64 bits, so each bit stands for several.
  static uint64_t BitOf(Symbol symbol) { return uint64_t{1} << symbol % 64; }

  // Rules are known by their index in `rules`.
  explicit Automaton(std::span<const Rule* const> rules);

  struct Extent {
    uint32_t begin = 0;
    uint32_t end = 0;
  };
  struct Check {
    bool is_operand;
    int index;
    uint64_t tested;  // A set of operators for an operand, and a literal's hash for a parameter.
  };
  struct Item {
    Symbol symbol;  // 0 unless it is some item's anchor.
    Extent checks;
    Extent rules;  // The rules whose root this item is.
    // These two are set where the anchor is another item; see ItemsAbove.
    uint32_t count = 0;  // How many have that anchor.
    uint64_t place = 0;
  };
  static uint64_t PlaceOf(int op, int operand) { return static_cast<uint64_t>(op) << 32 | operand; }
  // The items that are anchored at one operand or parameter, by an operator's symbol or by the
  // literal's hash.
  struct Index {
    int index;
    uint64_t operators = 0;  // The set of the operators that are among those symbols.
    absl::flat_hash_map<uint64_t, Extent> items;
  };
  // The items of one operator.
  struct Table {
    Extent untested;
    std::vector<Index> params;
    std::vector<Index> operands;
  };

  // A few tests without a branch, by which most nodes are seen to meet no item of their table.
  struct Glance {
    static constexpr uint32_t kMaxOperands = 3;
    uint64_t operators = 0;  // The union of the operands' Index::operators.
    uint32_t param = 0;      // The parameter that has an Index, if any.
    bool has_param = false;
    bool is_enough = true;  // There is no more to the table than that.
  };
  // The integers at which items are anchored. It may hold others too.
  struct NumberSet {
    const uint64_t* words;
    int shift;

    uint64_t BitFor(int op, int64_t number) const {
      return (static_cast<uint64_t>(number) * 1024 + op) * 0x9e3779b97f4a7c15 >> shift;
    }
    // The lowest bit of the result is the answer.
    uint64_t Has(int op, int64_t number) const {
      return words[BitFor(op, number) / 64] >> BitFor(op, number) % 64;
    }
  };

  // Returns them by OpDef::id. The last serves all further operators.
  std::span<const Glance> glances() const { return glances_; }
  NumberSet anchored_numbers() const { return {anchored_numbers_.data(), number_shift_}; }
  const Footprints& footprints() const { return footprints_; }

  const Table* TableOf(const OpDef& op) const {
    return op.id < tables_.size() ? &tables_[op.id] : nullptr;
  }
  std::span<const Item> items(Extent extent) const { return Part(items_, extent); }
  // Returns the items whose anchor is the item of that symbol, sorted by their `place`: their
  // operator and the operand at which they ask for it. They mostly follow that item in memory.
  std::span<const Item> ItemsAbove(Symbol item) const {
    const Item& first = items_[item - kFirstItem];
    return {&first, first.count};
  }
  std::span<const Check> checks(Extent extent) const { return Part(checks_, extent); }
  std::span<const uint32_t> rules(Extent extent) const { return Part(rules_, extent); }

 private:
  class Compiler;

  template <typename T>
  static std::span<const T> Part(const std::vector<T>& all, Extent extent) {
    return {all.data() + extent.begin, all.data() + extent.end};
  }

  std::vector<Table> tables_;  // By OpDef::id.
  std::vector<Glance> glances_;
  std::vector<uint64_t> anchored_numbers_;
  int number_shift_ = 0;
  std::vector<Item> items_;
  std::vector<Check> checks_;
  std::vector<uint32_t> rules_;
  Footprints footprints_;
};

}  // namespace graft
