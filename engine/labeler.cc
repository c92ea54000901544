#include "engine/labeler.h"

#include <algorithm>
#include <array>
#include <bit>

#include <absl/container/inlined_vector.h>

namespace graft {
namespace {

constexpr size_t kSpareWords = 512;

}  // namespace

Labeler::Labeler(const Automaton& automaton, const Graph& graph)
    : automaton_(automaton), graph_(graph) {
  states_.reserve(4 * graph.node_limit());  // Untouched memory is free; growing would copy.
}

std::span<const uint32_t> Labeler::RulesAt(const Automaton::Table& table, const uint64_t* state) {
  candidates_.clear();
  for (size_t word = 0; word * 64 < table.rules.size(); ++word) {
    for (uint64_t bits = state[word]; bits != 0; bits &= bits - 1) {
      const size_t item = word * 64 + std::countr_zero(bits);
      if (item >= table.rules.size()) break;
      for (const uint32_t rule : table.rules[item]) candidates_.push_back(rule);
    }
  }
  if (candidates_.size() > 1) {
    std::sort(candidates_.begin(), candidates_.end());
    candidates_.erase(std::unique(candidates_.begin(), candidates_.end()), candidates_.end());
  }
  return candidates_;
}

void Labeler::LabelWithOperands(NodeId node) {
  if (labels_.size() < graph_.node_limit())
    labels_.resize(graph_.node_limit() + graph_.node_limit() / 4);
  while (node) {
    const Automaton::Table* table = automaton_.TableOf(graph_.op(node));
    Label& label = labels_[node.index];
    if (table == nullptr) {
      label = {0, -1};  // No edge comes from it.
    } else {
      if (states_.size() < used_ + table->all.size())
        states_.resize(used_ + table->all.size() + kSpareWords);
      const uint32_t at = label.state == kUnlabeled ? used_ : label.state;
      uint64_t* const state = states_.data() + at;
      const size_t words = table->all.size();
      if (const NodeId needed = words == 1 ? Step<1>(node, *table, state)
                                : words == Automaton::kUsualWords
                                    ? Step<Automaton::kUsualWords>(node, *table, state)
                                    : Step<0>(node, *table, state)) {
        stack_.push_back(std::exchange(node, needed));
        continue;
      }
      if (label.state == kUnlabeled) used_ += table->all.size();
      label = {at, graph_.op(node).id};
    }
    node = stack_.empty() ? NodeId() : stack_.back();
    if (node) stack_.pop_back();
  }
}

bool Labeler::Relabel(NodeId node) {
  const Automaton::Table* table = automaton_.TableOf(graph_.op(node));
  if (table == nullptr) return false;
  const auto state = [&] { return states_.begin() + labels_[node.index].state; };
  const absl::InlinedVector<uint64_t, 4> before(state(), state() + std::ssize(table->all));
  LabelWithOperands(node);
  return !std::equal(before.begin(), before.end(), state());
}

// Fills in `state`, or returns a node that must be labeled first. `kWords` is the width of a state,
// if it is one of the usual ones, and otherwise 0.
template <size_t kWords>
NodeId Labeler::Step(NodeId node, const Automaton::Table& table, uint64_t* state) {
  const size_t words = kWords != 0 ? kWords : table.all.size();
  if (kWords == 0 && passed_.size() < words) passed_.resize(words);
  std::array<uint64_t, kWords> fixed = {};
  uint64_t* __restrict const passed =
      kWords == 0 ? passed_.data() : fixed.data();  // All zero between positions.
  const uint64_t* so_far = table.all.data();
  const auto keep_passed = [&](const std::vector<uint64_t>& untested) {
#pragma GCC unroll 4
    for (size_t word = 0; word < words; ++word)
      state[word] = so_far[word] & (untested[word] | std::exchange(passed[word], 0));
    so_far = state;
  };

  for (const Automaton::OperandTests& tests : table.operands) {
    const ValueId operand = graph_.operand(node, tests.index);
    Label label = {0, -1};
    if (const NodeId producer = operand ? graph_.value(operand).producer : NodeId()) {
      label = labels_[producer.index];
      if (label.state == kUnlabeled) return producer;
    } else if (operand && graph_.value(operand).kind == ValueKind::kConstant) {
      label.op = Automaton::kConstantOp;
    }
    const uint64_t* const below = states_.data() + label.state;
    for (const auto& [from, word, items] : tests.EdgesFrom(label.op)) {
      passed[kWords == 1 ? 0 : word] |= items * (below[from / 64] >> from % 64 & 1);
    }
    keep_passed(tests.untested);
  }
  for (const Automaton::ParamTests& tests : table.params) {
    const Datum& stored = graph_.params(node)[tests.index];
    const Expr* fallback =
        stored.is_none() ? graph_.op(node).param(tests.index).default_value : nullptr;
    const auto found = tests.items.find((fallback != nullptr ? fallback->literal : stored).Hash());
    for (size_t i = 0; found != tests.items.end() && i < found->second.size(); ++i) {
      passed[found->second[i] / 64] |= uint64_t{1} << found->second[i] % 64;
    }
    keep_passed(tests.untested);
  }
  if (so_far != state) std::copy_n(so_far, words, state);
  return {};
}

}  // namespace graft
