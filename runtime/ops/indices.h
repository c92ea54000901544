// Where the index operands of the Gather and Scatter operators point.
#pragma once

#include <cstdint>

#include "runtime/ops/define.h"

namespace graft::ops {

// Returns an index along an axis of `size`, counted from the start.
absl::StatusOr<int64_t> ResolveIndex(int64_t index, int64_t size);

// Places in the first operand, each the start of `length` adjacent elements.
struct Places {
  Shape offsets;
  int64_t length = 1;
};

// These give GatherElements and ScatterElements the shape of the indices, and a place for each.
absl::Status InferElementIndices(const OpView& op, std::optional<Dims>& shape);
absl::StatusOr<Places> ElementPlaces(const OpView& op);

// These give GatherND and ScatterND the shape of all the slices together, and a place for each.
absl::Status InferSliceIndices(const OpView& op, int64_t batch_dims, std::optional<Dims>& shape);
absl::StatusOr<Places> SlicePlaces(const OpView& op, int64_t batch_dims);

}  // namespace graft::ops
