// Finding the rewrite at which a model goes wrong, in a logarithmic number of tries.
#pragma once

#include <cstdint>
#include <string>

#include <absl/functional/function_ref.h>

#include "tools/compare/compare_results.h"
#include "tools/step/rerun.h"

namespace graft {

struct Assessment {
  enum Kind : uint8_t { kGood, kBad, kUnknown } kind;
  std::string detail;  // What is wrong, or why that cannot be told.
};

// The model is good after `good` rewrites and bad after `bad`. They are neighbours, unless those
// in between could not be judged.
struct Boundary {
  size_t good = 0;
  size_t bad;
  std::string detail;   // What is wrong after `bad` rewrites.
  std::string unknown;  // Why the last model that could not be judged could not.
  int tries = 0;
};

// Finds a boundary. The model must be good after no rewrites, and bad, as `detail` says, after all
// of them. Where a later rewrite mends what an earlier one broke, it need not be the first
// boundary.
absl::StatusOr<Boundary> Bisect(size_t rewrites, std::string detail,
                                absl::FunctionRef<absl::StatusOr<Assessment>(size_t)> judge);

// Judges models by their results.
class ResultJudge {
 public:
  ResultJudge(Graph& original, CompareOptions options) : reference_(original, std::move(options)) {}

  // Once a model has differed, only the input on which it did is tried, and a model is also good
  // if it agrees where that one differed and the rest cannot be evaluated.
  Assessment Judge(ModelAtStep& moment);
  // Returns what is wrong before any rewrite, if anything is.
  const std::optional<BrokenPromise>& CheckPromises() { return reference_.CheckPromises(); }
  // Returns the trials of the last model that was judged.
  const std::vector<Comparison::Trial>& trials() const { return trials_; }

 private:
  Reference reference_;
  std::optional<Comparison> difference_;
  std::vector<Comparison::Trial> trials_;
};

}  // namespace graft
