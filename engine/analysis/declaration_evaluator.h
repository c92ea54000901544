// What the analyses need of the rule language. They find it in the graph's Catalog.
#pragma once

#include <vector>

#include "engine/base/ids.h"
#include "engine/base/status.h"
#include "engine/ir/datum.h"
#include "engine/ir/dialect.h"

namespace graft {

class Facts;
struct Instance;

// Evaluates the expressions of operators' declarations; see DeclarationInterpreter().
class DeclarationEvaluator {
 public:
  virtual ~DeclarationEvaluator() = default;

  // Returns the value of an expression in the declaration of the node's operator.
  virtual Datum Evaluate(Facts& facts, const Instance& node, const Expr& expr) const = 0;

  // Adds to the main graph of `facts` what the node's `means` clause builds, followed by
  // `activation` unless that is null, and returns the results. With `may_be_unknown`, a new input
  // stands in for a meaning that is absent or cannot be worked out.
  virtual absl::StatusOr<std::vector<ValueId>> BuildMeaning(Facts& facts, const Instance& node,
                                                            const OpDef* activation,
                                                            bool may_be_unknown) const = 0;
};

}  // namespace graft
