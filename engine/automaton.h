// The filter in front of the binder: all the patterns of a phase as one bottom-up tree automaton.
//
// Variables and conditions are erased from the patterns, and what is left is hash-consed into
// items. An item is an operator with, at some positions, a test: that a parameter is a certain
// literal, or that an operand is matched by one of a set of items. A node's state says which of
// those sets it is in and which rules may match at it. The filter may say too much, never too
// little.
//
// This class is the part that is built when rules load, and never changes. States are found
// lazily, by a Labeler, which belongs to one run.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/program.h"

namespace graft {

class Automaton {
 public:
  // An operator's items are told apart by at most this many positions; the binder sees the rest.
  static constexpr int kMaxPositions = 6;
  static constexpr uint32_t kNoLabel = 0;

  // Rules are known by their index in `rules`.
  explicit Automaton(std::span<const Rule* const> rules);

  struct Position {
    bool is_operand;
    int index;  // Of the operand or the parameter.
    auto operator<=>(const Position&) const = default;
  };
  // The items of one operator, as a trie with a level for each position.
  struct Table {
    std::vector<Position> positions;
    uint32_t root = 0;  // 0 if it has no items.
  };
  // Levels at which nothing is tested are skipped. A walk touches many branches, so they are small.
  struct Branch {
    uint64_t signature = 0;  // Of its edges' labels.
    uint32_t level = 0;      // Past the last position for a leaf.
    uint32_t untested = 0;   // The branch for items with no test here, or 0.
    uint32_t begin = 0;      // Of its edges or, for a leaf, its results.
    uint32_t size = 0;
  };
  struct Edge {
    uint32_t label;
    uint32_t branch;
  };
  // A leaf's results are the sets that its items are in and, with this bit, the rules whose roots
  // they are.
  static constexpr uint32_t kRuleBit = 1U << 31;

  // Two lists of labels can share one only if their signatures share a bit.
  static constexpr uint64_t SignatureOf(uint32_t label) { return uint64_t{1} << label % 64; }

  const Table* TableOf(const OpDef& op) const {
    return op.id < tables_.size() && tables_[op.id].root != 0 ? &tables_[op.id] : nullptr;
  }
  const Branch& branch(uint32_t id) const { return branches_[id]; }
  // Sorted by label.
  std::span<const Edge> edges(const Branch& from) const {
    return {edges_.data() + from.begin, from.size};
  }
  std::span<const uint32_t> results(const Branch& leaf) const {
    return {results_.data() + leaf.begin, leaf.size};
  }
  // The sets that every constant is in, sorted.
  const std::vector<uint32_t>& constant_sets() const { return constant_sets_; }
  // The label of the tests that a parameter with this value passes, or kNoLabel.
  uint32_t LabelOf(const Datum& literal) const {
    const auto found = labels_.find(literal.Hash());
    return found == labels_.end() ? kNoLabel : found->second;
  }

 private:
  class Compiler;

  std::vector<Table> tables_;  // By OpDef::id.
  std::vector<Branch> branches_;
  std::vector<Edge> edges_;
  std::vector<uint32_t> results_;
  std::vector<uint32_t> constant_sets_;
  // Literals whose hashes collide share a label, which only makes the filter say too much.
  absl::flat_hash_map<uint64_t, uint32_t> labels_;
};

}  // namespace graft
