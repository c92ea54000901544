// Lists every form that a rule's patterns can match within given ranges.
#pragma once

#include "tools/prove/cases/literals.h"
#include "tools/prove/cases/variations.h"
#include "tools/verify/rule_summary.h"

namespace graft::prove {

// The leaves of these forms are inputs and constants that are all different, and a number in a
// pattern stands for a scalar.
struct Box {
  int max_rank = 0;
  std::vector<int64_t> sizes;
  std::vector<int64_t> numbers;  // For integer parameters. Axes and permutations take all values.
  DTypeSet types = 0;            // An operand that can have none of these takes any other.
  std::vector<int> versions;     // Of the rule's dialect. There are none if it has none.
  int repeats = 2;               // The most links of a chain, and items of a list of operands.
};

struct BoxRequest {
  std::shared_ptr<const Catalog> catalog;
  const verify::RuleSummary& summary;
  const Literals& literals;
  verify::OpKnowledge& knowledge;
  // Hears of each node that is tried, and returns whether to go on.
  absl::FunctionRef<bool()> may_try;
};

// Returns whether all were visited. That is not so if a visitor says stop, or if the patterns have
// a part that cannot be listed, such as a list of floats.
bool ForEachForm(const BoxRequest& request, const Box& box, FormVisitor visit);

}  // namespace graft::prove
