#include "tools/compare/trial.h"

namespace graft {
namespace {

Sizes SizesOf(const Graph& graph, RegionId entry, const std::vector<Tensor>& tensors) {
  const std::vector<ValueId>& inputs = graph.region(entry).inputs;
  Sizes sizes;
  ForEachOpenAxis(graph, entry, [&](ValueId input, int axis) {
    const Tensor& tensor = tensors[std::ranges::find(inputs, input) - inputs.begin()];
    if (axis < tensor.rank()) sizes.try_emplace(AxisName(graph, input, axis), tensor.shape()[axis]);
  });
  return sizes;
}

}  // namespace

absl::StatusOr<InputTrial> MakeTrial(Graph& graph, const SizeRequest& request,
                                     const GivenInputs& given, EvaluateOptions how) {
  how.entry = request.entry;
  how.make_up_results = true;
  std::optional<InputTrial> first;
  absl::Status no_inputs;
  for (Sizes sizes : TrialSizes(graph, request)) {
    if (request.entry == Graph::kMain && !given.size_facts.empty())
      sizes = KeptToFacts(graph, std::move(sizes), request.fixed, given.size_facts);
    const absl::StatusOr<std::vector<Tensor>> inputs =
        SeededInputs(graph, request.entry, request.trial, sizes, given);
    no_inputs.Update(inputs.status());
    if (!inputs.ok()) continue;
    InputTrial trial = {.chosen = sizes,
                        .sizes = SizesOf(graph, request.entry, *inputs),
                        .inputs = *inputs,
                        .results = Evaluate(graph, *inputs, how)};
    trial.failure = trial.results.status();
    if (trial.failure.ok()) return trial;
    if (!first) first = std::move(trial);
  }
  if (!first) return no_inputs;
  how.undefined_is_gap = true;
  first->results = Evaluate(graph, first->inputs, how);
  return *std::move(first);
}

std::string SizesText(const Sizes& sizes) {
  return Join(sizes, ", ", [](const auto& size) { return Cat(size.first, " = ", size.second); });
}

}  // namespace graft
