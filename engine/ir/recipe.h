// How the elements of a deferred tensor are computed.
#pragma once

#include <cstdint>
#include <memory>

#include "engine/ir/extremes.h"
#include "engine/ir/tensor.h"

namespace graft {

// A recipe never changes and cannot fail. Any number of threads may use it at once.
class Recipe {
 public:
  struct Cost {
    int64_t held_bytes = 0;  // Of the tensors that the recipe keeps alive.
    int steps = 0;           // The operations for one element.
    bool borrows = false;    // It reads data that nothing of its own keeps alive.
  };

  Recipe() = default;
  Recipe(const Recipe&) = delete;
  Recipe& operator=(const Recipe&) = delete;
  virtual ~Recipe() = default;

  // Writes `count` elements, from the `first` on, to `out`.
  virtual void Compute(int64_t first, int64_t count, char* out) const = 0;
  // Returns extremes that those of the elements do not exceed, without computing any.
  virtual Extremes Bounds() const = 0;
  // Returns a recipe for the same elements rounded to F32. Requires elements of F64.
  virtual std::shared_ptr<const Recipe> RoundedToF32() const = 0;
  virtual Cost cost() const = 0;
};

// Returns what it costs a recipe to read `tensor`.
Recipe::Cost CostOf(const Tensor& tensor);

// Returns `tensor` as a graph should keep it: still deferred only if it is large, and its recipe
// holds hardly more memory than its elements would.
Tensor ForKeeping(const Tensor& tensor);

}  // namespace graft
