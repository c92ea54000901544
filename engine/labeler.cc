#include "engine/labeler.h"

#include <algorithm>

namespace graft {
namespace {

void SortUnique(std::vector<uint32_t>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

}  // namespace

Labeler::Labeler(const Automaton& automaton, const Graph& graph)
    : automaton_(automaton), graph_(graph) {
  labels_.reserve(2 * graph.value_limit());  // Untouched memory is free; growing would copy.
}

Labeler::Symbol Labeler::OperatorAt(NodeId node, int operand) const {
  const ValueId value = graph_.operand(node, operand);
  if (!value) return Automaton::kNothing;
  if (const NodeId producer = graph_.value(value).producer)
    return Automaton::SymbolOf(graph_.op(producer));
  return graph_.constant(value) != nullptr ? Automaton::kConstant : Automaton::kNothing;
}

inline uint64_t Labeler::LiteralAt(NodeId node, int param) const {
  const Datum& stored = graph_.params(node)[param];
  const Expr* fallback = stored.is_none() ? graph_.op(node).param(param).default_value : nullptr;
  return (fallback != nullptr ? fallback->literal : stored).Hash();
}

// Of items whose anchors have passed, notes those that match.
void Labeler::Meet(NodeId node, Automaton::Extent items) {
  for (const Automaton::Item& item : automaton_.items(items)) {
    const auto passes = [&](const Automaton::Check& check) {
      return check.is_operand
                 ? (Automaton::BitOf(OperatorAt(node, check.index)) & check.tested) != 0
                 : LiteralAt(node, check.index) == check.tested;
    };
    if (!std::ranges::all_of(automaton_.checks(item.checks), passes)) continue;
    if (item.symbol != 0) items_.push_back(item.symbol);
    for (const uint32_t rule : automaton_.rules(item.rules)) candidates_.push_back(rule);
  }
}

inline void Labeler::Store(const Node& node) {
  if (node.num_outputs == 0) return;
  Label label = Automaton::SymbolOf(*node.op);
  if (!items_.empty()) {
    if (items_.size() > 1) SortUnique(items_);
    if (const Label old = labels_[node.first_output]; old >= kHasItems) {
      const Symbol* state = &states_[old - kHasItems];
      if (std::ranges::equal(std::span(state + 2, state[1]), items_)) return;
    }
    states_.push_back(std::exchange(label, kHasItems + states_.size()));
    states_.push_back(items_.size());
    for (const Symbol item : items_) states_.push_back(item);
  }
  labels_[node.first_output] = label;
  for (uint32_t i = 1; i < node.num_outputs; ++i) labels_[node.first_output + i] = label;
}

// Labels the node, or returns one that must be labeled first.
inline NodeId Labeler::Step(NodeId node) {
  items_.clear();
  candidates_.clear();
  const auto look_up = [&](const Automaton::Index& index, uint64_t key) {
    if (const auto found = index.items.find(key); found != index.items.end())
      Meet(node, found->second);
  };
  if (const Automaton::Table* table = automaton_.TableOf(graph_.op(node))) {
    for (const Automaton::Index& index : table->operands) {
      const ValueId value = graph_.operand(node, index.index);
      if (!value) continue;
      Label label = labels_[value.index];
      if (label == kUnlabeled) {
        if (const NodeId producer = graph_.value(value).producer) return producer;
        label = labels_[value.index] = OperatorAt(node, index.index);
      }
      if (label >= kHasItems) {
        const Symbol* state = &states_[label - kHasItems];
        for (const Symbol item : std::span(state + 2, state[1])) look_up(index, item);
        label = state[0];
      }
      if ((index.operators & Automaton::BitOf(label)) != 0) look_up(index, label);
    }
    for (const Automaton::Index& index : table->params)
      look_up(index, LiteralAt(node, index.index));
    if (table->untested.end != 0) Meet(node, table->untested);
  }
  Store(graph_.node(node));
  return {};
}

std::span<const uint32_t> Labeler::Candidates(NodeId node) {
  if (labels_.size() < graph_.value_limit()) labels_.resize(graph_.value_limit() + 64);
  while (true) {
    if (const NodeId needed = Step(node)) {
      stack_.push_back(std::exchange(node, needed));
    } else if (stack_.empty()) {
      break;
    } else {
      node = stack_.back();
      stack_.pop_back();
    }
  }
  if (candidates_.size() > 1) SortUnique(candidates_);
  return candidates_;
}

bool Labeler::Relabel(NodeId node) {
  const uint32_t value = graph_.node(node).first_output;
  const Label before = labels_[value];
  Candidates(node);
  return labels_[value] != before;
}

}  // namespace graft
