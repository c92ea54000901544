// Gives the nodes of one graph their states in an automaton.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/automaton.h"
#include "engine/graph.h"

namespace graft {

// States are made when first met, and remembered by operator and operand states, so a node of a
// kind that has been seen costs one lookup however many rules there are.
//
// Both memos are caches of a fixed size, in which a new entry displaces an old one. Real models
// repeat a few thousand shapes, which fit; on a graph that does not repeat, a table that kept
// everything would cost more in cache misses than it saved.
class Labeler {
 public:
  Labeler(const Automaton& automaton, const Graph& graph);

  // The rules that may match at the node, in rising order. The span lasts until the next call.
  std::span<const uint32_t> Candidates(NodeId node) {
    const State& state = states_[Label(node)];
    return {pool_.data() + state.begin + state.num_sets, state.num_rules};
  }

  bool IsLabeled(NodeId node) const {
    return node.index < labels_.size() && labels_[node.index] != kUnlabeled;
  }
  // For a labeled node whose operands have changed: whether that changes what its users see.
  bool Relabel(NodeId node);

 private:
  using StateId = uint32_t;
  static constexpr StateId kEmpty = 0;
  static constexpr StateId kUnlabeled = UINT32_MAX;

  // In `pool_`: its sets, then its rules, each sorted.
  struct State {
    uint64_t signature;  // Of its sets.
    uint32_t begin;
    uint32_t num_sets;
    uint32_t num_rules;
  };
  // An operator's id, then the label or state at each of its positions.
  using Key = std::array<uint32_t, Automaton::kMaxPositions + 1>;
  struct Transition {
    Key key;
    StateId state;
  };
  // The labels that a node has at one position.
  struct Labels {
    std::span<const uint32_t> sorted;
    uint64_t signature;
  };

  std::span<const uint32_t> SetsOf(StateId id) const {
    return {pool_.data() + states_[id].begin, states_[id].num_sets};
  }
  StateId Label(NodeId node);
  bool FillKey(NodeId node, const Automaton::Table& table, Key& key);
  StateId Step(const Automaton::Table& table, const Key& key);
  void Walk(std::span<const Labels> labels, uint32_t at);
  StateId InternFound();

  const Automaton& automaton_;
  const Graph& graph_;
  std::vector<StateId> labels_;  // By node.
  std::vector<State> states_;
  std::vector<uint32_t> pool_;
  StateId constant_state_;
  std::vector<Transition> transitions_;  // By the hash of the key.
  std::vector<StateId> recent_states_;   // By the hash of the content.

  std::vector<NodeId> stack_;
  std::vector<uint32_t> found_;
};

}  // namespace graft
