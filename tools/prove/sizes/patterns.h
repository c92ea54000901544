// Builds the sketch of a pattern that one sequence of choices gives, and binds the pattern's names.
#pragma once

#include "tools/prove/sizes/evaluation.h"
#include "tools/prove/sizes/extent.h"
#include "tools/prove/sizes/kinds.h"
#include "tools/verify/rule_summary.h"

namespace graft::prove::sizes {

class PatternBuilder {
 public:
  PatternBuilder(Sketch& sketch, const Extent& extent, const verify::RuleSummary& summary,
                 Kinds& kinds, Evaluation& evaluation, Frame& frame)
      : sketch_(sketch),
        extent_(extent),
        summary_(summary),
        kinds_(kinds),
        evaluation_(evaluation),
        frame_(frame) {}

  // Returns the value that the pattern matches. That means nothing if the case has ended.
  ValueId BuildRoot(const Pattern& pattern) { return Build(pattern, {}); }

  // Returns the nodes so far, each after those that it uses.
  const std::vector<NodeId>& nodes() const { return nodes_; }
  // Returns whether a node had a list of operands or of outputs, or a list of several axes.
  bool has_lists() const { return has_lists_; }
  bool has_axes() const { return has_axes_; }

 private:
  // The operand that a pattern stands for, if it is one.
  struct Place {
    NodeId node;
    int position = 0;
  };
  // One operand of a call, once its lists have their lengths.
  struct Part {
    const Pattern* pattern = nullptr;
    const RepeatPattern* repeat = nullptr;
    ValueId value;
  };

  // ---- Nodes, in patterns.cc.
  ValueId Build(const Pattern& pattern, Place place, ValueId first_operand = {});
  ValueId BuildVariable(const Pattern& pattern, Place place);
  ValueId BuildChain(const ChainPattern& chain);
  ValueId BuildCall(const CallPattern& call, ValueId first_operand);
  std::vector<Part> PartsOf(const CallPattern& call, const OpDef& op, ValueId first_operand);
  void BuildOperands(const CallPattern& call, const OpPattern& form, NodeId node,
                     ValueId first_operand);
  void Finish(const OpPattern& form, NodeId node);
  void StartLists(const RepetitionPattern& pattern);
  // Runs one round of a repetition, and adds what it binds to the lists.
  void Gather(const RepetitionPattern& pattern, absl::FunctionRef<void()> round);
  ValueId Beyond(std::string_view what);

  // ---- Leaves and parameters, in leaves.cc.
  ValueId Leaf(Place place, Term is_constant);
  ValueId Filled(Place place, const LiteralPattern& literal);
  Datum Parameter(NodeId node, int index);
  // These two make an operand or a parameter that says where elements go.
  ValueId Integers(NodeId node, int index);
  ValueId Axes(NodeId node, int index);
  // Returns the length of a list of integers, going by the node's other arguments.
  int64_t LengthOf(NodeId node, int index);

  Sketch& sketch_;
  const Extent& extent_;
  const verify::RuleSummary& summary_;
  Kinds& kinds_;
  Evaluation& evaluation_;
  Frame& frame_;
  std::vector<NodeId> nodes_;
  std::set<int> defining_;
  int variants_ = 0;
  bool has_lists_ = false;
  bool has_axes_ = false;
};

}  // namespace graft::prove::sizes
