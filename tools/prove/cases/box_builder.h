// Builds the form that one sequence of choices gives. See box.h.
#pragma once

#include <map>

#include "engine/analysis/facts.h"
#include "tools/prove/cases/box.h"
#include "tools/prove/cases/odometer.h"

namespace graft::prove {

class BoxBuilder {
 public:
  BoxBuilder(const BoxRequest& request, const Box& box, Odometer& choices);

  // Returns null if these choices give no graph.
  const Form* Build();
  // Returns whether the listing must end without having been completed.
  bool gave_up() const { return gave_up_; }

 private:
  using Node = verify::Sample::Node;
  // A value, or a leaf that gets its type once its node is known.
  struct Operand {
    int value = verify::kAbsent;
    const Pattern* leaf = nullptr;
    std::vector<int> slots = {};  // These will hold the leaf.
  };
  using Built = std::optional<Operand>;

  // ---- Nodes, in box.cc.
  Built Build(const Pattern& pattern, std::span<const Operand> given = {}, bool is_named = false);
  Built BuildVariable(const Pattern& pattern, int slot);
  Built BuildChain(const ChainPattern& chain);
  Built BuildGroup(const GroupPattern& group);
  Built BuildCall(const NodePattern& call, std::vector<Operand> operands, bool is_named);
  bool AppendOperands(const Pattern& pattern, std::vector<Operand>& operands);
  bool Repeat(const RepetitionPattern& pattern, size_t count, absl::FunctionRef<bool()> round);
  bool AddNode(Node node, int output);
  const Node* ProducerOf(int value) const;
  std::nullopt_t GiveUp();

  // ---- Leaves and parameters, in box_leaves.cc.
  bool Fill(const OpPattern& form, std::vector<Operand>& operands, bool may_have_more, Node& node);
  std::optional<int> Leaf(const Node& node, int position, const Operand& operand);
  std::optional<DType> LeafType(const Node& node, int position);
  Shape AnyShape();
  // Each returns `none` to leave the argument out, and unknown if there is no value.
  Datum Argument(const Node& node, int index, const Pattern* pattern);
  Datum Integers(const Node& node, int index);
  int AddLeaf(ValueKind kind, Tensor tensor, bool is_free);
  std::optional<int> AddConstant(const Node& node, int position, const Datum& datum);
  int VersionOf(const OpDef& op) const { return graph_.VersionOf(*op.dialect, Graph::kMain); }

  const BoxRequest& request_;
  const Box& box_;
  Odometer& choices_;
  Form form_;
  Graph graph_;
  Facts facts_;
  std::vector<ValueId> ids_;     // By value of the form.
  std::map<int, int> values_;    // By slot.
  std::map<int, Datum> floats_;  // By slot.
  std::set<int> lists_;          // The slots that a repetition has filled.
  std::set<int> defining_;
  bool gave_up_ = false;
};

}  // namespace graft::prove
