// Follows a missing fact back through the graph, to the input or node at which it was lost.
#pragma once

#include <memory>

#include "engine/analysis/facts.h"
#include "tools/explain/why.h"

namespace graft::why {

// Each call adds notes to the miss, marks the origin as at fault, and gives a hint if a flag helps.
class Upstream {
 public:
  explicit Upstream(Facts& facts) : facts_(facts), graph_(facts.graph()) {}

  enum class Bound : uint8_t { kLower, kUpper };
  // Returns the origin.
  ValueId TraceBound(ValueId value, Bound bound, Miss& miss);

  // Whether the value's rank is known and each dimension is a number.
  bool HasFixedShape(ValueId value);
  // For a value of which that is not so.
  void TraceShape(ValueId value, Miss& miss);
  // The main graph's input that has this very dimension, or none.
  ValueId InputWith(const Dim& dim);
  // Whether a few nodes that could be folded compute the value from constants.
  bool FollowsFromConstants(ValueId value) const;

 private:
  ValueId SourceOfBound(ValueId value, Bound bound);
  bool FollowsOperands(ValueId value, Bound bound);
  bool IsModelInput(ValueId value) const;

  Facts& facts_;
  Graph& graph_;
  std::unique_ptr<Facts> supposed_;  // For asking what other ranges would give.
};

}  // namespace graft::why
