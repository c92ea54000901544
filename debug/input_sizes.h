// Choosing numbers for the symbolic dimensions of a model's inputs.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <absl/functional/function_ref.h>

#include "engine/facts.h"

namespace graft {

// By SizeName.
using Sizes = std::map<std::string, int64_t>;

// A symbol's own name. Dimensions without one go by their axis: `?0` is the same in all inputs.
std::string SizeName(const Dim& dim, int axis);

// The shape, if the rank is known and `sizes` has each dimension that is not a number.
std::optional<Shape> ShapeWith(const Type& type, const Sizes& sizes);

// `fixed`, and a size for each other symbol of the main graph's inputs. They are small, and differ
// from each other and from seed to seed, unless inference shows that the model could not run so:
// then a bounded search looks for sizes with which it can, such as images that survive every
// pooling, or a mask as long as two other inputs together. Leaves the graph as it was.
Sizes ChooseSizes(Graph& graph, int seed, const Sizes& fixed);

// A few others to try where only evaluation shows that `sizes` do not do: one size as the sum of
// two others, or all alike. Those in `fixed` stay.
std::vector<Sizes> OtherSizes(const Sizes& sizes, const Sizes& fixed);

// Calls `look` while the inputs have these sizes. Leaves the graph as it was.
void WithSizes(Graph& graph, const Sizes& sizes, absl::FunctionRef<void(Facts&)> look);

}  // namespace graft
