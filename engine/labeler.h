// Gives the nodes of one graph their states in an automaton.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/automaton.h"
#include "engine/graph.h"

namespace graft {

// A node is labeled when first asked about, after the nodes that its state depends on.
class Labeler {
 public:
  Labeler(const Automaton& automaton, const Graph& graph);

  // The rules that may match at the node, in rising order. The span lasts until the next call.
  std::span<const uint32_t> Candidates(NodeId node) {
    if (!IsLabeled(node)) LabelWithOperands(node);
    const Automaton::Table* table = automaton_.TableOf(graph_.op(node));
    if (table == nullptr) return {};
    const uint64_t* state = states_.data() + labels_[node.index].state;
    const size_t roots = table->rules.size();
    if (roots < 64 && (state[0] & ((uint64_t{1} << roots) - 1)) == 0) return {};
    return RulesAt(*table, state);
  }

  bool IsLabeled(NodeId node) const {
    return node.index < labels_.size() && labels_[node.index].state != kUnlabeled;
  }
  // For a labeled node whose operands have changed: whether its state does too.
  bool Relabel(NodeId node);

 private:
  static constexpr uint32_t kUnlabeled = UINT32_MAX;

  struct Label {
    uint32_t state = kUnlabeled;  // Where its words begin in `states_`.
    int op = 0;                   // Saves a look at the node.
  };

  std::span<const uint32_t> RulesAt(const Automaton::Table& table, const uint64_t* state);
  void LabelWithOperands(NodeId node);
  template <size_t kWords>
  NodeId Step(NodeId node, const Automaton::Table& table, uint64_t* state);

  const Automaton& automaton_;
  const Graph& graph_;
  std::vector<Label> labels_;           // By node.
  std::vector<uint64_t> states_ = {1};  // The first is that of every constant.
  uint32_t used_ = 1;                   // Of those words.

  std::vector<NodeId> stack_;
  std::vector<uint64_t> passed_;  // The items that pass at one position.
  std::vector<uint32_t> candidates_;
};

}  // namespace graft
