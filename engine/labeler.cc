#include "engine/labeler.h"

#include <algorithm>
#include <bit>

namespace graft {
namespace {

constexpr uint32_t kMaxCacheEntries = 1 << 12;

uint64_t HashOf(std::span<const uint32_t> words) {
  uint64_t hash = 0;
  for (const uint32_t word : words) hash = (hash + word) * 0x9e3779b97f4a7c15;
  return hash >> 40;
}

}  // namespace

Labeler::Labeler(const Automaton& automaton, const Graph& graph)
    : automaton_(automaton),
      graph_(graph),
      states_(1),  // kEmpty
      transitions_(std::bit_ceil(std::min(kMaxCacheEntries, 4 * graph.node_limit() + 1))),
      recent_states_(4 * transitions_.size()),
      found_(automaton.constant_sets()) {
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
    labels_[top.index] = table == nullptr ? kEmpty : Step(*table, key);
    stack_.pop_back();
  }
  return labels_[node.index];
}

bool Labeler::Relabel(NodeId node) {
  const StateId before = std::exchange(labels_[node.index], kUnlabeled);
  const StateId after = Label(node);
  return after != before && !std::ranges::equal(SetsOf(after), SetsOf(before));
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
    } else if (IsLabeled(value.producer)) {
      key[i + 1] = labels_[value.producer.index];
    } else {
      stack_.push_back(value.producer);
      return false;
    }
  }
  return true;
}

Labeler::StateId Labeler::Step(const Automaton::Table& table, const Key& key) {
  const size_t count = table.positions.size();
  Transition& cached = transitions_[HashOf({key.data(), count + 1}) & (transitions_.size() - 1)];
  if (std::equal(key.begin(), key.end(), cached.key.begin(), std::equal_to())) return cached.state;
  Labels labels[Automaton::kMaxPositions];
  for (size_t i = 0; i < count; ++i) {
    const uint32_t& entry = key[i + 1];
    labels[i] = table.positions[i].is_operand ? Labels{SetsOf(entry), states_[entry].signature}
                                              : Labels{{&entry, 1}, Automaton::SignatureOf(entry)};
  }
  found_.clear();
  Walk({labels, count}, table.root);
  cached = {key, InternFound()};
  return cached.state;
}

void Labeler::Walk(std::span<const Labels> labels, uint32_t at) {
  for (; at != 0; at = automaton_.branch(at).untested) {
    const Automaton::Branch& branch = automaton_.branch(at);
    if (branch.level == labels.size()) {
      for (const uint32_t result : automaton_.results(branch)) found_.push_back(result);
      return;
    }
    const uint64_t common = labels[branch.level].signature & branch.signature;
    if (common == 0) continue;
    // Go through the shorter of the two sorted lists, and search the other.
    const std::span<const uint32_t> own = labels[branch.level].sorted;
    const std::span<const Automaton::Edge> edges = automaton_.edges(branch);
    if (own.size() > edges.size()) {
      for (const auto [label, next] : edges) {
        if ((Automaton::SignatureOf(label) & common) != 0 && std::ranges::binary_search(own, label))
          Walk(labels, next);
      }
      continue;
    }
    for (const uint32_t label : own) {
      if ((Automaton::SignatureOf(label) & common) == 0) continue;
      // Halving without a jump: the comparisons cannot be predicted.
      const Automaton::Edge* edge = edges.data();
      for (size_t size = edges.size(); size > 1; size -= size / 2) {
        edge += edge[size / 2].label <= label ? size / 2 : 0;
      }
      if (edge->label == label) Walk(labels, edge->branch);
    }
  }
}

Labeler::StateId Labeler::InternFound() {
  if (found_.empty()) return kEmpty;
  std::sort(found_.begin(), found_.end());
  found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
  State fresh = {.begin = static_cast<uint32_t>(pool_.size())};
  for (uint32_t& result : found_) {
    if ((result & Automaton::kRuleBit) != 0) {
      result ^= Automaton::kRuleBit;
      ++fresh.num_rules;
    } else {
      fresh.signature |= Automaton::SignatureOf(result);
      ++fresh.num_sets;
    }
  }
  StateId& recent = recent_states_[HashOf(found_) & (recent_states_.size() - 1)];
  const State& old = states_[recent];
  if (old.signature == fresh.signature && old.num_sets == fresh.num_sets &&
      old.num_rules == fresh.num_rules &&
      std::equal(found_.begin(), found_.end(), pool_.begin() + old.begin, std::equal_to())) {
    return recent;
  }
  states_.push_back(fresh);
  pool_.insert(pool_.end(), found_.begin(), found_.end());
  return recent = states_.size() - 1;
}

}  // namespace graft
