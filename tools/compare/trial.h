// One set of inputs for a model, and what the model gives for them.
#pragma once

#include <vector>

#include "tools/compare/evaluate.h"
#include "tools/compare/inputs.h"

namespace graft {

struct InputTrial {
  Sizes chosen;  // The sizes as TrialSizes gave them.
  Sizes sizes;   // The sizes that the inputs have, by AxisName.
  std::vector<Tensor> inputs;
  // Why the model ran with none of the sizes, or OK. If only a result is undefined, `results` still
  // has the others.
  absl::Status failure;
  absl::StatusOr<Evaluation> results;
};

// Evaluates the request's entry point on inputs that its trial's number seeds, with the first of
// TrialSizes for which it runs. Only the progress of `how` counts. Fails if no inputs can be made.
// Leaves the graph as it was.
absl::StatusOr<InputTrial> MakeTrial(Graph& graph, const SizeRequest& request,
                                     const GivenInputs& given, EvaluateOptions how = {});

// Returns "batch = 2, seq = 3".
std::string SizesText(const Sizes& sizes);

}  // namespace graft
