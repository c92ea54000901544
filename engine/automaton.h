// The filter in front of the binder: all the patterns of a phase as one bottom-up tree automaton.
//
// Variables and conditions are erased from the patterns, and what is left is hash-consed into
// items. An item is an operator with, at some positions, a test: that a parameter is a certain
// literal, or that an operand is matched by one of a set of items. A node's state is the set of
// its operator's items that match there, one bit each. The filter may say too much, never too
// little.
//
// Transitions are computed, not remembered. Indexed by the operand's operator, a position has only
// a few tests to look at, which costs less than a lookup in a table of all the states seen: on a
// graph that does not repeat itself, most of those occur once.
//
// This class is built when rules load, and never changes. A Labeler runs it on one graph.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/program.h"

namespace graft {

class Automaton {
 public:
  // A constant counts as a node of this operator, with one item that always matches.
  static constexpr int kConstantOp = OpDef::kUndeclared;
  // A state has one word, this many, or more. Loops of a fixed length are much faster.
  static constexpr size_t kUsualWords = 4;

  // Rules are known by their index in `rules`.
  explicit Automaton(std::span<const Rule* const> rules);

  // `items`, of the state's `word`, pass their test at an operand whose state has `operand_item`.
  struct Edge {
    uint32_t operand_item;
    uint32_t word;
    uint64_t items;
  };
  struct OperandTests {
    int index;
    std::vector<uint64_t> untested;  // The items that pass whatever is there.
    int first_op;
    std::vector<uint32_t> starts;  // In `edges`, for each operator from `first_op` on.
    std::vector<Edge> edges;

    std::span<const Edge> EdgesFrom(int op) const {
      const auto at = static_cast<size_t>(op - first_op);
      if (at >= starts.size() - 1) return {};
      return {edges.data() + starts[at], edges.data() + starts[at + 1]};
    }
  };
  struct ParamTests {
    int index;
    std::vector<uint64_t> untested;
    // By the hash of the literal. A collision only makes the filter say too much.
    absl::flat_hash_map<uint64_t, std::vector<uint32_t>> items;
  };
  // The items of one operator.
  struct Table {
    std::vector<uint64_t> all;  // A state has as many words as this; none if there are no items.
    std::vector<ParamTests> params;
    std::vector<OperandTests> operands;
    std::vector<std::vector<uint32_t>> rules;  // For the first items, which are their roots.
  };

  const Table* TableOf(const OpDef& op) const {
    return op.id < tables_.size() && !tables_[op.id].all.empty() ? &tables_[op.id] : nullptr;
  }

 private:
  class Compiler;

  std::vector<Table> tables_;  // By OpDef::id.
};

}  // namespace graft
