// Judges whether a rewrite changed a sample's results by more than rounding can explain.
//
// Where results differ, both graphs are evaluated many more times with each inexact result
// disturbed (rounding.h), and a mismatch counts only if it is far larger than what
// that did to the same element. `--check` weighs whole tensors instead, and disturbs only the
// original, since it can afford few evaluations of a model.
#pragma once

#include <string>
#include <vector>

#include "tools/verify/sample.h"

namespace graft::verify {

struct Judgement {
  enum Kind : uint8_t { kSame, kDifferent, kUndecided } kind;
  std::string detail;         // The first difference, or why nothing can be said.
  std::vector<Tensor> after;  // The outputs of the rewritten graph, if it could be evaluated.
  int64_t nodes = 0;          // Counts those of the rewritten graph.
};

Judgement Judge(const Sample& before, Graph& after);

// Returns whether other roundings leave the results about the same, so that any runtime should give
// them.
bool IsSteady(const Sample& sample);

}  // namespace graft::verify
