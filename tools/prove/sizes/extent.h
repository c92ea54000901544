// The limits of a proof for every size.
#pragma once

#include "engine/ir/dtype.h"

namespace graft::prove::sizes {

// Which sketches there are. Their leaves are all different, and no node computes them.
struct Extent {
  // The most operands that a list adds up to, and the most outputs of a node.
  static constexpr int kMostItems = 3;
  static constexpr int kMostLinks = 2;
  // Above this rank, a list of axes is only taken in rising order.
  static constexpr int kRankOfAllOrders = 3;

  int max_rank;
  DType dtype;  // An operand that cannot have this type takes another.
};

}  // namespace graft::prove::sizes
