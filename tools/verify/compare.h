// Judges whether a rewrite changed a sample's results by more than rounding can explain.
//
// No fixed tolerance can tell: cancellation magnifies an error without bound, and a comparison or
// a Floor turns it into a step. So where results differ, both graphs are evaluated many more times
// with each inexact result moved by a few units in its last place, and a difference counts only if
// it is far larger than what that did to the same element.
#pragma once

#include <string>
#include <vector>

#include "tools/verify/sample.h"

namespace graft::verify {

struct Judgement {
  enum Kind : uint8_t { kSame, kDifferent, kUndecided } kind;
  std::string detail;         // The first difference, or why nothing can be said.
  std::vector<Tensor> after;  // The outputs of the rewritten graph, if it could be evaluated.
};

Judgement Judge(const Sample& before, Graph& after);

// Returns whether other roundings leave the results about the same, so that any runtime should give
// them.
bool IsSteady(const Sample& sample);

}  // namespace graft::verify
