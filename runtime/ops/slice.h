// What a slice takes along each axis, for the operators that spell that in different ways.
#pragma once

#include <cstddef>

#include "runtime/ops/define.h"

namespace graft::ops {

struct Cuts {
  // Makes the cuts that take all of a tensor.
  explicit Cuts(const Dims& dims) : starts(dims.size(), 0), steps(dims.size(), 1), sizes(dims) {}

  absl::StatusOr<Tensor> Apply(const Tensor& tensor) const;

  Dims starts;
  Shape steps;
  Dims sizes;
};

// Returns the shape of one or more parts of one rank, joined along `axis` as by ONNX's Concat.
absl::StatusOr<Dims> JoinedShape(const OpView& op, std::span<const Dims> parts, int64_t axis);

// Joins one or more parts of one shape along a new axis. It pays for the result.
absl::StatusOr<Tensor> Stack(const OpView& op, Tensors parts, int64_t axis);

// Narrows one axis, as ONNX's Slice would.
absl::Status Cut(const Dim& start, const Dim& end, const Dim& step, size_t axis, Cuts& cuts);

}  // namespace graft::ops
