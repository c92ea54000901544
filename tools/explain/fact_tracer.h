// Follows a missing fact back through the graph, to the input or node at which it was lost.
#pragma once

#include <memory>

#include "engine/analysis/facts.h"
#include "tools/explain/why.h"

namespace graft::explain {

// Returns whether the operator has a `means` clause in one of the user's files.
bool HasOwnMeaning(const OpDef& op);

// Each call adds notes to the miss, marks the origin as at fault, and gives a hint if a flag helps.
class FactTracer {
 public:
  explicit FactTracer(Facts& facts) : facts_(facts), graph_(facts.graph()) {}

  enum class Bound : uint8_t { kLower, kUpper };
  // Traces a bound of the value's range, and returns the value at which it originates.
  ValueId TraceBound(ValueId value, Bound bound, Miss& miss);

  // Returns whether the value's rank is known and each dimension is a number.
  bool HasFixedShape(ValueId value);
  // Traces the shape of a value that has no fixed one.
  void TraceShape(ValueId value, Miss& miss);
  // Returns the main graph's input that has this very dimension, or none.
  ValueId InputWith(const Dim& dim);
  // Returns whether a few nodes that could be folded compute the value from constants.
  bool FollowsFromConstants(ValueId value) const;

 private:
  ValueId SourceOfBound(ValueId value, Bound bound);
  bool FollowsOperands(ValueId value, Bound bound);
  bool IsModelInput(ValueId value) const;

  Facts& facts_;
  Graph& graph_;
  std::unique_ptr<Facts> supposed_;  // For asking what other ranges would give.
};

}  // namespace graft::explain
