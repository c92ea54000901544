// Choosing numbers for the symbolic dimensions of a model's inputs.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/analysis/facts.h"

namespace graft {

// Sizes are keyed by SizeName. A key from AxisName sets that axis apart from the others of its
// name.
using Sizes = std::map<std::string, int64_t>;

// Returns a symbol's own name. Dimensions without one go by their axis: `?0` is the same in all
// inputs.
std::string SizeName(const Dim& dim, int axis);
// Names one dimension of one input: its symbol, or `mask[1]` if it has none.
std::string AxisName(const Graph& graph, ValueId input, int axis);

// Calls `visit` with each input of `entry` and each of its axes whose size is not a number.
void ForEachOpenAxis(const Graph& graph, RegionId entry,
                     absl::FunctionRef<void(ValueId input, int axis)> visit);

// Returns the shape, if the rank is known and `sizes` has each dimension that is not a number.
std::optional<Shape> ShapeWith(const Type& type, const Sizes& sizes);

// Calls `look` while the inputs of `entry` have these sizes. Leaves the graph as it was.
void WithSizes(Graph& graph, RegionId entry, const Sizes& sizes,
               absl::FunctionRef<void(Facts&)> look);

struct SizeRequest {
  RegionId entry = Graph::kMain;
  // In trials 0 and 1 the sizes are above 1 and differ from each other. In trial 2 the first,
  // third and so on are 1, and in trial 3 the others.
  int trial = 0;
  Sizes fixed;  // These stay as they are.
  // The model is known to run with each of these, so other sizes tell more.
  std::vector<Sizes> known;
};

// Returns how many trials it takes to give each dimension that is not fixed three sizes, 1 among
// them.
int TrialsNeeded(const Graph& graph, RegionId entry, const Sizes& fixed);

// All the sizes that a check tries come from here. Returns at least one set of them, each with a
// size for every symbol of the inputs; the trial takes the first with which the model runs.
//
// The sizes are small, unless inference shows that the model could not run so. Then a
// bounded search looks for some with which it can, such as images that survive every pooling, or a
// mask as long as two other inputs together. The later sets are guesses for where only evaluation
// shows a failure. Leaves the graph as it was.
std::vector<Sizes> TrialSizes(Graph& graph, const SizeRequest& request);

// Returns sizes like `sizes` for which the facts about the main graph's inputs hold. It returns
// `sizes` itself if it finds none, as when those that are `fixed` contradict the facts.
Sizes KeptToFacts(const Graph& graph, Sizes sizes, const Sizes& fixed,
                  std::span<const SizeFact> facts);

}  // namespace graft
