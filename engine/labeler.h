// Gives the nodes of one graph their states in an automaton.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/automaton.h"
#include "engine/graph.h"

namespace graft {

// States are made when first met, and remembered by operator and operand states, so a node costs
// one lookup however many rules there are.
class Labeler {
 public:
  Labeler(const Automaton& automaton, const Graph& graph);

  // The rules that may match at the node, in rising order. The span lasts until the next call.
  std::span<const uint32_t> Candidates(NodeId node) {
    const State& state = states_[Label(node)];
    return std::span(pool_).subspan(state.begin + state.num_sets, state.num_rules);
  }

  bool IsLabeled(NodeId node) const {
    return node.index < labels_.size() && labels_[node.index] != kUnlabeled;
  }
  // For a labeled node whose operands have changed: whether its state does too.
  bool Relabel(NodeId node);

 private:
  using StateId = uint32_t;
  static constexpr StateId kEmpty = 0;
  static constexpr StateId kUnlabeled = UINT32_MAX;

  // In `pool_`: its sets, then its rules, each sorted.
  struct State {
    uint32_t begin;
    uint32_t num_sets;
    uint32_t num_rules;
  };
  // An operator's id, then the label or state at each of its positions.
  using Key = std::array<uint32_t, Automaton::kMaxPositions + 1>;
  struct KeyHash {
    size_t operator()(const Key& key) const;
  };

  StateId Label(NodeId node);
  bool FillKey(NodeId node, const Automaton::Table& table, Key& key);
  StateId Transition(const Automaton::Table& table, const Key& key);
  void Walk(const Automaton::Table& table, const Key& key, size_t level, uint32_t at);
  StateId InternFound();

  const Automaton& automaton_;
  const Graph& graph_;
  std::vector<StateId> labels_;  // By node.
  std::vector<State> states_;
  std::vector<uint32_t> pool_;
  StateId constant_state_;
  absl::flat_hash_map<Key, StateId, KeyHash> transitions_;
  absl::flat_hash_map<uint64_t, StateId> states_by_hash_;

  std::vector<NodeId> stack_;
  std::vector<uint32_t> found_sets_;
  std::vector<uint32_t> found_rules_;
};

}  // namespace graft
