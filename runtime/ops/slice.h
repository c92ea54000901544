// What a slice takes along each axis, for the operators that spell that in different ways.
#pragma once

#include <cstddef>

#include "runtime/ops/define.h"

namespace graft::ops {

struct Cuts {
  // All of a tensor.
  explicit Cuts(const Dims& dims) : starts(dims.size(), 0), steps(dims.size(), 1), sizes(dims) {}

  absl::StatusOr<Tensor> Apply(const Tensor& tensor) const;

  Dims starts;
  Shape steps;
  Dims sizes;
};

// Narrows one axis, as ONNX's Slice would.
absl::Status Cut(const Dim& start, const Dim& end, const Dim& step, size_t axis, Cuts& cuts);

}  // namespace graft::ops
