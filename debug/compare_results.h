// Evaluates two graphs on the same seeded inputs.
#pragma once

#include <string>
#include <vector>

#include "engine/graph.h"
#include "engine/status.h"

namespace graft {

// Values for the inputs of the main graph. Each symbolic dimension gets a small size of its own.
// Fails if an input's type does not say enough.
absl::StatusOr<std::vector<Tensor>> SeededInputs(const Graph& graph, int seed);

struct Comparison {
  enum Verdict : uint8_t { kEqual, kDifferent, kNotEvaluated } verdict;
  std::string detail;  // The first difference, or what could not be evaluated.
};

// Floats may differ by rounding. The graphs must have the same inputs.
Comparison CompareResults(Graph& before, Graph& after);

}  // namespace graft
