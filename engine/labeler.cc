#include "engine/labeler.h"

#include <algorithm>

namespace graft {
namespace {

uint64_t Mix(uint64_t hash, uint64_t word) {
  const __uint128_t product = static_cast<__uint128_t>(hash + word) * 0x9e3779b97f4a7c15;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

}  // namespace

size_t Labeler::KeyHash::operator()(const Key& key) const {
  uint64_t hash = Mix(0, key[0]);
  for (size_t i = 1; i + 1 < key.size(); i += 2)
    hash = Mix(hash, uint64_t{key[i]} << 32 | key[i + 1]);
  return hash;
}

Labeler::Labeler(const Automaton& automaton, const Graph& graph)
    : automaton_(automaton), graph_(graph) {
  InternFound();  // kEmpty
  found_sets_ = automaton.constant_sets();
  constant_state_ = InternFound();
}

Labeler::StateId Labeler::Label(NodeId node) {
  if (IsLabeled(node)) return labels_[node.index];
  labels_.resize(graph_.node_limit(), kUnlabeled);
  stack_.push_back(node);
  while (!stack_.empty()) {
    const NodeId top = stack_.back();
    const Automaton::Table* table = automaton_.TableOf(graph_.op(top));
    Key key = {};
    if (table != nullptr && !FillKey(top, *table, key)) continue;
    labels_[top.index] = table == nullptr ? kEmpty : Transition(*table, key);
    stack_.pop_back();
  }
  return labels_[node.index];
}

bool Labeler::Relabel(NodeId node) {
  const StateId before = std::exchange(labels_[node.index], kUnlabeled);
  return Label(node) != before;
}

// False if an operand has no state yet; its node is then on the stack.
bool Labeler::FillKey(NodeId node, const Automaton::Table& table, Key& key) {
  const OpDef& op = graph_.op(node);
  key[0] = op.id;
  for (size_t i = 0; i < table.positions.size(); ++i) {
    const auto [is_operand, index] = table.positions[i];
    if (!is_operand) {
      const Datum& stored = graph_.params(node)[index];
      const Expr* fallback = stored.is_none() ? op.param(index).default_value : nullptr;
      key[i + 1] = automaton_.LabelOf(fallback != nullptr ? fallback->literal : stored);
      continue;
    }
    const ValueId operand = graph_.operand(node, index);
    if (!operand) continue;
    const Value& value = graph_.value(operand);
    if (!value.producer) {
      key[i + 1] = value.kind == ValueKind::kConstant ? constant_state_ : kEmpty;
    } else if ((key[i + 1] = labels_[value.producer.index]) == kUnlabeled) {
      stack_.push_back(value.producer);
      return false;
    }
  }
  return true;
}

Labeler::StateId Labeler::Transition(const Automaton::Table& table, const Key& key) {
  const auto [entry, added] = transitions_.try_emplace(key);
  if (!added) return entry->second;
  found_sets_.clear();
  found_rules_.clear();
  Walk(table, key, 0, table.root);
  return entry->second = InternFound();
}

void Labeler::Walk(const Automaton::Table& table, const Key& key, size_t level, uint32_t at) {
  const Automaton::Branch& branch = automaton_.branch(at);
  if (level == table.positions.size()) {
    found_sets_.insert(found_sets_.end(), branch.sets.begin(), branch.sets.end());
    found_rules_.insert(found_rules_.end(), branch.rules.begin(), branch.rules.end());
    return;
  }
  if (branch.untested != 0) Walk(table, key, level + 1, branch.untested);
  const uint32_t& entry = key[level + 1];
  const std::span<const uint32_t> labels =
      table.positions[level].is_operand
          ? std::span<const uint32_t>(pool_).subspan(states_[entry].begin, states_[entry].num_sets)
          : std::span(&entry, 1);
  // Go through the shorter of the two sorted lists, and search the other.
  if (labels.size() <= branch.edges.size()) {
    for (const uint32_t label : labels) {
      const auto edge = std::ranges::lower_bound(branch.edges, std::pair(label, 0U));
      if (edge != branch.edges.end() && edge->first == label)
        Walk(table, key, level + 1, edge->second);
    }
    return;
  }
  for (const auto& [label, next] : branch.edges) {
    if (std::ranges::binary_search(labels, label)) Walk(table, key, level + 1, next);
  }
}

Labeler::StateId Labeler::InternFound() {
  uint64_t hash = 1;
  for (std::vector<uint32_t>* found : {&found_sets_, &found_rules_}) {
    std::ranges::sort(*found);
    found->erase(std::unique(found->begin(), found->end()), found->end());
    for (const uint32_t id : *found) hash = Mix(hash, id);
    hash = Mix(hash, found->size());
  }
  const State fresh = {static_cast<uint32_t>(pool_.size()),
                       static_cast<uint32_t>(found_sets_.size()),
                       static_cast<uint32_t>(found_rules_.size())};
  found_sets_.insert(found_sets_.end(), found_rules_.begin(), found_rules_.end());
  for (;; ++hash) {
    const auto [entry, added] = states_by_hash_.try_emplace(hash, states_.size());
    if (added) {
      states_.push_back(fresh);
      pool_.insert(pool_.end(), found_sets_.begin(), found_sets_.end());
      return entry->second;
    }
    const State& state = states_[entry->second];
    if (state.num_sets == fresh.num_sets && state.num_rules == fresh.num_rules &&
        std::equal(found_sets_.begin(), found_sets_.end(), pool_.begin() + state.begin)) {
      return entry->second;
    }
  }
}

}  // namespace graft
