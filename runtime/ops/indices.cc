#include "runtime/ops/indices.h"

#include <utility>

#include "runtime/ops/shapes.h"
#include "runtime/tensor/walk.h"

namespace graft::ops {

absl::StatusOr<int64_t> ResolveIndex(int64_t index, int64_t size) {
  if (index >= -size && index < size) return index < 0 ? index + size : index;
  return Invalid("index ", index, " is out of range for size ", size);
}

absl::Status InferElementIndices(const OpView& op, std::optional<Dims>& shape) {
  shape = op.type(1).shape;
  const Dims* data = DimsOf(op, 0);
  if (data == nullptr) return absl::OkStatus();
  GRAFT_ASSIGN(const int64_t axis, ResolveAxis(IntArg(op, "axis"), data->size()));
  GRAFT_ASSIGN(shape, DimsOfRank(op, 1, data->size()));
  for (size_t i = 0; i < data->size(); ++i) {
    if (i != axis && Positive((*shape)[i] - (*data)[i])) {
      return Invalid("the indices are longer than the data along axis ", i);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Places> ElementPlaces(const OpView& op) {
  const Shape& shape = In(op, 0).shape();
  const Tensor& indices = In(op, 1);
  const int64_t axis = CheckedAxis(op);
  Shape strides = Strides(shape);
  const int64_t stride = std::exchange(strides[axis], 0);
  GRAFT_TRY(SpendScratch(op, indices.shape()));
  Places places = {Shape(indices.size())};
  ForEachStrided(indices.shape(), strides, strides,
                 [&](int64_t i, int64_t offset, int64_t) { places.offsets[i] = offset; });
  for (int64_t i = 0; i < indices.size(); ++i) {
    GRAFT_ASSIGN(const int64_t index, ResolveIndex(indices.GetInt(i), shape[axis]));
    places.offsets[i] += index * stride;
  }
  return places;
}

absl::Status InferSliceIndices(const OpView& op, int64_t batch_dims, std::optional<Dims>& shape) {
  if (batch_dims < 0 || batch_dims > INT32_MAX) return Invalid("`batch_dims` is out of range");
  GRAFT_TRY(CheckMinRank(op, 0, batch_dims + 1));
  GRAFT_TRY(CheckMinRank(op, 1, batch_dims + 1));
  const Dims* data = DimsOf(op, 0);
  const Dims* indices = DimsOf(op, 1);
  if (data == nullptr || indices == nullptr || !indices->back().is_number())
    return absl::OkStatus();
  const int64_t depth = indices->back().number();
  if (depth < 0 || depth > data->size() - batch_dims) {
    return Invalid("an index of ", depth, " numbers is too long for the data");
  }
  if (Product(Part(*data, batch_dims, batch_dims + depth)).Is(0) && Positive(Product(*indices)))
    return Invalid("the indices point into an empty axis");
  shape = Joined(Part(*indices, 0, indices->size() - 1), Part(*data, batch_dims + depth));
  for (int64_t i = 0; i < batch_dims; ++i) GRAFT_TRY(Merge((*data)[i], (*indices)[i]).status());
  return absl::OkStatus();
}

absl::StatusOr<Places> SlicePlaces(const OpView& op, int64_t batch_dims) {
  const Shape& shape = In(op, 0).shape();
  const Tensor& indices = In(op, 1);
  const int64_t depth = indices.shape().back();
  const Lanes tuples(indices.shape(), batch_dims, indices.rank() - 1);
  const int64_t count = tuples.outer * tuples.size;
  GRAFT_TRY(SpendScratch(op, {count}));
  Places places = {Shape(count), Volume(std::span(shape).subspan(batch_dims + depth))};
  for (int64_t i = 0; i < count; ++i) {
    int64_t slice = i / tuples.size;
    for (int64_t k = 0; k < depth; ++k) {
      const int64_t size = shape[batch_dims + k];
      GRAFT_ASSIGN(const int64_t index, ResolveIndex(indices.GetInt(i * depth + k), size));
      slice = slice * size + index;
    }
    places.offsets[i] = slice * places.length;
  }
  return places;
}

}  // namespace graft::ops
