// How far rounding can move a sample's results.
#pragma once

#include <vector>

#include "tools/verify/choices.h"
#include "tools/verify/sample.h"

namespace graft::verify {

template <typename Test>
bool AnyFloat(const Tensor& tensor, Test test) {
  for (int64_t i = 0; IsFloat(tensor.dtype()) && i < tensor.size(); ++i) {
    if (test(tensor.GetDouble(i))) return true;
  }
  return false;
}

// Returns whether the node rounds nothing: it only picks among its operands' elements, as Max does,
// or gives whole numbers, as Floor does. That is found by trying it.
bool IsExact(const Sample& sample, int node);

// Returns whether the node's operands are all constant. Its replacement is then computed at once,
// which hides how that rounds.
bool IsFolded(const Sample& sample, int node);

// Returns the tensor with each float moved by a few units in its last place.
Tensor Shaken(const Tensor& tensor, Random& random);

// Evaluates a sample under other roundings.
class NoisyEvaluator {
 public:
  // Both samples have all their tensors, and outlive this. The constants that `original` lacks have
  // been computed, so they count as rounded.
  NoisyEvaluator(const Sample& sample, const Sample& original);

  // Returns the outputs, which differ from call to call.
  absl::StatusOr<std::vector<Tensor>> Outputs(Random& random) const;

 private:
  const Sample& sample_;
  const Sample& original_;
  std::vector<bool> is_exact_;  // By node.
};

}  // namespace graft::verify
