// Trying a claim about sizes at a few sizes of the inputs, where inference cannot prove it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/ir/graph.h"

namespace graft::onnx {

// The shapes that a graph's values have when its inputs' open dimensions are given numbers.
// Dimensions that share a name get the same number.
class ShapeTrials {
 public:
  // A dimension in each trial. It is unknown where inference gives no number.
  using Sizes = std::array<Dim, 3>;

  // Runs the trials, and leaves the graph as it was.
  explicit ShapeTrials(Graph& graph);

  Sizes Of(ValueId value, int axis) const;
  // Returns whether two dimensions are equal in both ordinary trials, and do not differ in the one
  // in which every open dimension is 1. Many models cannot run that one.
  static bool Agree(const Sizes& a, const Sizes& b);

 private:
  std::array<std::vector<const Type*>, 3> types_;  // By value. The graph has interned them.
};

}  // namespace graft::onnx
