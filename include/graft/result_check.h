// Checking that a run has kept a model's results. See ApplyOptions::check.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graft/tensor.h"

namespace graft_v1 {

struct CheckOptions {
  // Arrays for inputs, by name. The other inputs get seeded elements, within their assumed ranges.
  std::map<std::string, Tensor> inputs = {};
  // Further arrays, as the flag `--input` spells them: "image=cat.npy".
  std::vector<std::string> input_files = {};
  // Sizes for symbolic dimensions, as the flag `--dim` spells them: "seq=128".
  std::vector<std::string> sizes = {};
  // The relative error that floats may have. By default it is 1e-4, or what rounding explains.
  std::optional<double> tolerance = {};
  // Accept the model even if some of its results cannot be evaluated.
  bool allow_unchecked = false;
};

struct ResultCheck {
  // With kEqual, everything was evaluated on some inputs, and nothing differed on any.
  enum class Outcome : uint8_t { kEqual, kDifferent, kNotEvaluated };

  // The comparison on one set of inputs.
  struct Trial {
    Outcome outcome = Outcome::kNotEvaluated;
    std::string signature;  // It is empty unless the model has several entry points.
    std::map<std::string, int64_t> sizes;
    std::string detail;  // The difference, or the first thing that was not evaluated.
  };

  // Whether the results are equal, or nothing differs and `allow_unchecked` was set.
  bool accepted = false;
  Outcome outcome = Outcome::kNotEvaluated;
  std::string detail;                 // The first difference, or the first of `not_evaluated`.
  std::vector<std::string> agreeing;  // The values that agree, as in "the output `y`".
  std::vector<std::string> not_evaluated;
  // The trials end at the first difference. There are none if the model did not take the shapes of
  // Model::ChangeInterface even before the run.
  std::vector<Trial> trials;
};

}  // namespace graft_v1
