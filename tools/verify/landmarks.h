// The numbers at which a rule may go wrong, and the elements that lie at them.
#pragma once

#include <span>
#include <vector>

#include "engine/program/program.h"
#include "tools/verify/choices.h"

namespace graft::verify {

// Holds every double and every 64-bit integer.
using Exact = long double;

struct Landmarks {
  // The finite numbers in the rule's patterns and expressions, and in the helpers that it calls.
  std::vector<Exact> own;
  // Further ones in the declarations of its operators, and of those that these mean.
  std::vector<Exact> declared;
};

Landmarks LandmarksOf(const Rule& rule);

// Adds the finite numbers of a list, a small tensor or a number, unless `numbers` has them.
void AddNumbers(const Datum& datum, std::vector<Exact>& numbers);

// Each of these returns a number for an element of `dtype`, which need not hold it.
// One of `landmarks`, which are not empty, or the sum, product or quotient of two, or a neighbour.
Exact NearLandmark(std::span<const Exact> landmarks, DType dtype, Random& random);
// A number at which some element type ends, or stops holding every integer.
Exact NearTypeEdge(DType dtype, Random& random);
// A number of any order of magnitude.
Exact OfAnyMagnitude(DType dtype, Random& random);

// Sets an element to the nearest number that its type holds, which is infinite only if `number` is.
void SetClamped(Tensor& tensor, int64_t i, Exact number);

}  // namespace graft::verify
