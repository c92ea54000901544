// A graph whose values are arrays of terms.
//
// The engine matches and builds in it as in any other. A constant whose elements are unknowns holds
// a *witness* for the engine to see, on which nothing that is proved may depend.
#pragma once

#include <map>

#include "engine/eval/builder.h"
#include "tools/prove/symbolic/array.h"

namespace graft::prove {

class Scene {
 public:
  Scene(Context& context, Graph& graph, Builder::Scope scope)
      : context_(context), facts_(graph), builder_(facts_, scope) {}

  Context& context() { return context_; }
  Graph& graph() { return facts_.graph(); }
  Facts& facts() { return facts_; }
  Builder& builder() { return builder_; }

  // Gives an input or a constant its elements.
  void Set(ValueId value, ArrayRef array) { arrays_[value] = std::move(array); }
  // Adds a constant, or else an input if the array has unknowns and is not to get a witness.
  // Returns none for null.
  ValueId AddOperand(const ArrayRef& array, bool with_witness);
  // Tells that the builder has folded the node's results into constants.
  void NoteFolding(NodeId node);
  // Forgets the values from `first` on, which have been rolled back.
  void Forget(ValueId first);

  // Returns the value's elements, for which it evaluates the nodes above it.
  absl::StatusOr<ArrayRef> ArrayOf(ValueId value);
  // Returns the value's elements once the keys of `swaps` have been replaced. Fails with kAborted
  // if that makes a cycle.
  absl::StatusOr<ArrayRef> ArrayAfter(ValueId value, const std::map<ValueId, ValueId>& swaps);
  // Returns whether the value is a constant that holds only a witness, or unpacks one.
  bool IsWitness(ValueId value);

 private:
  using Arrays = std::map<ValueId, ArrayRef>;
  absl::StatusOr<std::vector<ArrayRef>> Run(NodeId node, std::vector<ArrayRef> operands);
  absl::StatusOr<ArrayRef> After(ValueId value, const std::map<ValueId, ValueId>& swaps,
                                 Arrays& done);

  Context& context_;
  Facts facts_;
  Builder builder_;
  Arrays arrays_;
  std::map<ValueId, ValueId> folded_;  // Gives the result that each constant came from.
};

}  // namespace graft::prove
