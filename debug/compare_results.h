// Evaluates a model and its rewritten form on the same inputs.
//
// Where a node cannot be evaluated but no rewrite touched it, its operands are compared like
// outputs, and both models go on from the same made-up results. That finds differences on either
// side of a custom operator, but never counts as equal.
//
// A deep network can amplify rounding far past any fixed tolerance. So a small difference is held
// against how far the original's own results move when its rounding is disturbed. If that explains
// it, these inputs show nothing either way.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "debug/evaluate.h"
#include "debug/inputs.h"
#include "engine/graph.h"

namespace graft {

struct Comparison {
  // kEqual: on some input everything was evaluated, and on none did anything differ.
  enum Verdict : uint8_t { kEqual, kDifferent, kNotEvaluated } verdict;
  std::string detail;  // The first difference, or the first of `not_evaluated`.

  // The rest is of one trial: that with the difference, or else the one that got furthest.
  int trial = 0;
  std::string differing;  // "the output `y`", "operand 0 of Foo `n`"; empty if the model fails.
  std::vector<std::string> agreeing;  // Likewise, as far as rounding lets one tell.
  std::vector<std::string> not_evaluated;

  int equal_trials = 0;
};

struct CompareOptions {
  GivenInputs inputs;
  std::optional<double> tolerance;  // See TensorDifference. If it is given, it alone counts.
  std::function<void(std::string_view)> progress;
};

// The original's results, which are computed once for any number of comparisons.
class Reference {
 public:
  // `original` must outlive this, unchanged.
  Reference(Graph& original, CompareOptions options);

  // `rewritten` must have been read as the original was, so that their ids agree. `matched` has the
  // nodes that rewrites matched; without it only operators that no dialect declares count as
  // untouched. With `only_trial`, the other inputs are left out.
  Comparison Compare(Graph& rewritten, const absl::flat_hash_set<NodeId>* matched = nullptr,
                     std::optional<int> only_trial = std::nullopt);

 private:
  struct Trial {
    std::vector<Tensor> inputs;
    absl::StatusOr<Evaluation> wanted;
    std::vector<absl::StatusOr<Evaluation>> jittered;  // Made when they are first needed.
  };
  // Finds one tensor in an evaluation, or gives null.
  using Place = absl::FunctionRef<const Tensor*(const Evaluation&)>;

  absl::StatusOr<Trial> MakeTrial(int seed);
  bool IsRounding(int seed, Place place, const Tensor& found);
  Comparison CompareOnce(Graph& rewritten, const absl::flat_hash_set<NodeId>* matched, int seed);
  EvaluateOptions Telling(int seed, std::string_view which) const;

  Graph& original_;
  CompareOptions options_;
  std::vector<std::optional<Trial>> trials_;
};

// On seeded inputs, with the default tolerance.
Comparison CompareResults(Graph& before, Graph& after);

}  // namespace graft
