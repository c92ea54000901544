// Gives the values of one graph their states in an automaton.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/ir/graph.h"
#include "engine/match/automaton.h"

namespace graft {

// A node is labeled when first asked about, after the nodes that its state depends on.
class Labeler {
 public:
  Labeler(const Automaton& automaton, const Graph& graph);

  // Returns the rules that may match at the node, in rising order. Valid until the next call.
  std::span<const uint32_t> Candidates(NodeId node);

  // Returns the first live node from `first` on, and before `limit`, that has candidates, or none.
  NodeId NextWithCandidates(NodeId first, uint32_t limit);
  // Returns the rules that may match at the node that NextWithCandidates last returned. Valid until
  // the next call.
  std::span<const uint32_t> candidates();

  bool IsLabeled(NodeId node) const {
    const Node& content = graph_.node(node);
    return content.num_outputs > 0 && content.first_output < room_ &&
           labels_[PlaceOf(ValueId(content.first_output))] != kUnlabeled;
  }
  // Labels a node again after its operands have changed, and returns whether its state changed.
  bool Relabel(NodeId node);

 private:
  using Symbol = Automaton::Symbol;
  // The symbol of the value's operator, or, with kHasItems, a place in `states_`.
  using Label = uint32_t;
  static constexpr Label kUnlabeled = 0;
  static constexpr Label kHasItems = 1U << 31;

  class Glancer;

  // Returns where a value's label is. An absent operand has the first place, which stays unlabeled.
  static uint32_t PlaceOf(ValueId value) { return value.index + 1; }

  void MakeRoom();
  void LabelWithOperands(NodeId node);
  NodeId Step(NodeId node);
  void LookUp(NodeId node, const Automaton::Index& index, uint64_t key);
  void LookUpItems(NodeId node, const Automaton::Index& index, Label label);
  Symbol OperatorAt(NodeId node, int operand) const;
  uint64_t LiteralAt(NodeId node, int param) const;
  void Meet(NodeId node, std::span<const Automaton::Item> items);
  Label LabelWithItems(const Node& node);

  const Automaton& automaton_;
  const Graph& graph_;
  std::vector<Label> labels_;
  uint32_t room_ = 0;  // The values below this have a place.
  // Each is an operator, a number of items, and those items. None begins at 0.
  std::vector<Symbol> states_ = {0};
  const Datum no_param_;

  std::vector<NodeId> stack_;
  // What matches at the node of the last Step.
  std::vector<Symbol> items_;
  std::vector<uint32_t> candidates_;
};

}  // namespace graft
