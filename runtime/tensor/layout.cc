#include "runtime/tensor/layout.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace graft {
namespace {

template <int kWidth>
void CopyStepped(char* to, const char* from, int64_t count, int64_t step) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(to + i * kWidth, from + i * step * kWidth, kWidth);
  }
}

// The elements at `offset` plus any sum of `strides`, all of which lie within `tensor`.
Tensor Strided(const Tensor& tensor, int64_t offset, const Shape& strides, const Shape& shape) {
  TensorBuilder out(tensor.dtype(), shape);
  if (Volume(shape) == 0) return out.Finish();
  RowWalk walk(shape, Strides(shape), strides);
  do {
    out.Copy(walk.a(), tensor, offset + walk.b(), walk.row().size, walk.row().b);
  } while (walk.Next());
  return out.Finish();
}

absl::Status CheckSize(const Shape& shape) {
  if (ElementCount(shape)) return absl::OkStatus();
  return Invalid("the dimensions [", Join(shape), "] are negative or too large");
}

}  // namespace

TensorBuilder::TensorBuilder(DType dtype, Shape shape)
    : tensor_(Tensor::Zeros(dtype, std::move(shape))), bits_(BitWidth(dtype)) {
  if (dtype == DType::kString) strings_.resize(tensor_.size());
}

void TensorBuilder::Copy(int64_t to, const Tensor& source, int64_t from, int64_t count,
                         int64_t step) {
  if (count == 0) return;
  if (bits_ < 8) {
    for (int64_t i = 0; i < count; ++i) CopyPacked(to + i, source, from + i * step);
    return;
  }
  const int width = bits_ / 8;
  char* target = tensor_.mutable_data<char>() + to * width;
  const char* bytes = source.bytes().data() + from * width;
  if (step == 1) {
    std::memcpy(target, bytes, count * width);
    return;
  }
  switch (width) {
    case 1:
      return CopyStepped<1>(target, bytes, count, step);
    case 2:
      return CopyStepped<2>(target, bytes, count, step);
    case 4:
      return CopyStepped<4>(target, bytes, count, step);
    case 8:
      return CopyStepped<8>(target, bytes, count, step);
    default:
      return CopyStepped<16>(target, bytes, count, step);
  }
}

void TensorBuilder::CopyPacked(int64_t to, const Tensor& source, int64_t from) {
  if (tensor_.dtype() == DType::kString) {
    strings_[to] = source.strings()[from];
    return;
  }
  const unsigned mask = (1U << bits_) - 1;
  const unsigned value = source.elements<uint8_t>()[from * bits_ / 8] >> (from * bits_ % 8) & mask;
  uint8_t& byte = tensor_.mutable_data<uint8_t>()[to * bits_ / 8];
  const int shift = to * bits_ % 8;
  byte = (byte & ~(mask << shift)) | value << shift;
}

Tensor TensorBuilder::Finish() {
  if (tensor_.dtype() != DType::kString) return std::move(tensor_);
  return *Tensor::FromStrings(tensor_.shape(), std::move(strings_));
}

std::optional<Shape> BroadcastShapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& dim = result[result.size() - shorter.size() + i];
    if (dim == 1) dim = shorter[i];
    if (shorter[i] != 1 && shorter[i] != dim) return std::nullopt;
  }
  return result;
}

absl::StatusOr<Tensor> BroadcastTo(const Tensor& tensor, const Shape& shape) {
  GRAFT_TRY(CheckSize(shape));
  if (BroadcastShapes(tensor.shape(), shape) != shape) {
    return Invalid("[", Join(tensor.shape()), "] does not broadcast to [", Join(shape), "]");
  }
  if (Volume(shape) == tensor.size()) return tensor.Reshaped(shape);
  return Strided(tensor, 0, BroadcastStrides(tensor.shape(), shape), shape);
}

bool IsPermutation(std::span<const int64_t> perm) {
  std::vector<bool> seen(perm.size());
  for (const int64_t axis : perm) {
    if (axis < 0 || axis >= perm.size() || seen[axis]) return false;
    seen[axis] = true;
  }
  return true;
}

absl::StatusOr<Tensor> Transpose(const Tensor& tensor, std::span<const int64_t> perm) {
  if (perm.size() != tensor.rank() || !IsPermutation(perm)) {
    return Invalid("[", Join(perm), "] is not a permutation of ", tensor.rank(), " axes");
  }
  if (std::ranges::is_sorted(perm)) return tensor;
  const Shape dense = Strides(tensor.shape());
  Shape shape;
  Shape strides;
  for (const int64_t axis : perm) {
    shape.push_back(tensor.shape()[axis]);
    strides.push_back(dense[axis]);
  }
  return Strided(tensor, 0, strides, shape);
}

absl::StatusOr<Tensor> Concat(std::span<const Tensor> tensors, int64_t axis) {
  if (tensors.empty()) return Invalid("there is nothing to concatenate");
  const Tensor& first = tensors[0];
  if (axis < -first.rank() || axis >= first.rank()) {
    return Invalid("axis ", axis, " is out of range for rank ", first.rank());
  }
  if (axis < 0) axis += first.rank();
  Shape shape = first.shape();
  shape[axis] = 0;
  for (const Tensor& tensor : tensors) {
    Shape fitted = tensor.shape();
    if (tensor.rank() == first.rank()) fitted[axis] = shape[axis];
    if (tensor.dtype() != first.dtype() || fitted != shape) {
      return Invalid("cannot concatenate ", first.type().ToString(), " and ",
                     tensor.type().ToString(), " along axis ", axis);
    }
    shape[axis] += tensor.shape()[axis];
    GRAFT_TRY(CheckSize(shape));
  }
  TensorBuilder out(first.dtype(), shape);
  const Lanes lanes(shape, axis);
  int64_t start = 0;
  for (const Tensor& tensor : tensors) {
    const int64_t block = tensor.shape()[axis] * lanes.inner;
    for (int64_t i = 0; block > 0 && i < lanes.outer; ++i) {
      out.Copy(i * lanes.size * lanes.inner + start, tensor, i * block, block);
    }
    start += block;
  }
  return out.Finish();
}

absl::StatusOr<Tensor> StridedSlice(const Tensor& tensor, std::span<const int64_t> starts,
                                    std::span<const int64_t> steps, const Shape& result_shape) {
  const size_t rank = tensor.rank();
  if (starts.size() != rank || steps.size() != rank || result_shape.size() != rank) {
    return Invalid("a slice needs a start, a step and a size for each axis");
  }
  GRAFT_TRY(CheckSize(result_shape));
  if (Volume(result_shape) == 0) return Tensor::Zeros(tensor.dtype(), result_shape);
  Shape strides = Strides(tensor.shape());
  int64_t offset = 0;
  for (size_t i = 0; i < rank; ++i) {
    const __int128 last = starts[i] + __int128{steps[i]} * (result_shape[i] - 1);
    const int64_t size = tensor.shape()[i];
    if (starts[i] < 0 || starts[i] >= size || last < 0 || last >= size) {
      return Invalid("the slice leaves axis ", i, " of [", Join(tensor.shape()), "]");
    }
    offset += starts[i] * strides[i];
    strides[i] *= result_shape[i] == 1 ? 0 : steps[i];
  }
  return Strided(tensor, offset, strides, result_shape);
}

Tensor Take(const Tensor& tensor, int64_t axis, std::span<const int64_t> indices) {
  Shape shape = tensor.shape();
  shape[axis] = static_cast<int64_t>(indices.size());
  TensorBuilder out(tensor.dtype(), shape);
  const Lanes lanes(tensor.shape(), axis);
  const int64_t total = Volume(shape);
  for (int64_t to = 0, outer = 0; to < total; ++outer) {
    for (const int64_t index : indices) {
      out.Copy(to, tensor, (outer * lanes.size + index) * lanes.inner, lanes.inner);
      to += lanes.inner;
    }
  }
  return out.Finish();
}

Tensor Pick(const Tensor& tensor, const std::vector<Shape>& sources, const Tensor& fill) {
  Shape shape;
  for (const Shape& list : sources) shape.push_back(static_cast<int64_t>(list.size()));
  const Shape strides = Strides(tensor.shape());
  TensorBuilder out(tensor.dtype(), shape);
  Shape index(shape.size());
  int64_t to = 0;
  do {
    int64_t from = 0;
    for (size_t axis = 0; from >= 0 && axis < shape.size(); ++axis) {
      const int64_t source = sources[axis][index[axis]];
      from = source < 0 ? -1 : from + source * strides[axis];
    }
    out.Copy(to++, from < 0 ? fill : tensor, std::max<int64_t>(from, 0));
  } while (NextIndex(shape, index));
  return out.Finish();
}

}  // namespace graft
