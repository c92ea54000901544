#include "engine/ir/recipe.h"

namespace graft {

Recipe::Cost CostOf(const Tensor& tensor) {
  if (const std::shared_ptr<const Recipe> recipe = tensor.recipe()) return recipe->cost();
  return {.held_bytes = tensor.byte_size(), .borrows = !tensor.keeps_data_alive()};
}

Tensor ForKeeping(const Tensor& tensor) {
  constexpr int64_t kLeastDeferredBytes = 16 << 10;
  const int64_t bytes = tensor.byte_size();
  const Recipe::Cost cost = CostOf(tensor);
  const bool pays = bytes >= kLeastDeferredBytes && cost.held_bytes <= bytes + bytes / 2;
  return pays && cost.steps > 0 && !cost.borrows ? tensor : tensor.Computed();
}

}  // namespace graft
