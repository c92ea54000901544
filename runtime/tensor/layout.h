// Moving elements of any type, strings and packed ones included. Callers have checked the budget.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/base/status.h"
#include "engine/ir/tensor.h"
#include "runtime/tensor/walk.h"

namespace graft {

// Fills a new tensor, of zeros or empty strings at first, from tensors of the same element type.
class TensorBuilder {
 public:
  TensorBuilder(DType dtype, Shape shape);

  // Sets `count` elements from `to` on to those of `source` at `from`, `from + step`, and so on.
  void Copy(int64_t to, const Tensor& source, int64_t from, int64_t count = 1, int64_t step = 1);
  Tensor Finish();

 private:
  void CopyPacked(int64_t to, const Tensor& source, int64_t from);

  Tensor tensor_;
  int bits_;
  std::vector<std::string> strings_;
};

// Returns the shape that both broadcast to, as in NumPy, if there is one.
std::optional<Shape> BroadcastShapes(const Shape& a, const Shape& b);

absl::StatusOr<Tensor> BroadcastTo(const Tensor& tensor, const Shape& shape);

// Transposes, so that axis i of the result is axis perm[i] of `tensor`.
absl::StatusOr<Tensor> Transpose(const Tensor& tensor, std::span<const int64_t> perm);

// Joins tensors along an axis. A negative one counts from the end.
absl::StatusOr<Tensor> Concat(std::span<const Tensor> tensors, int64_t axis);

// Takes, along each axis, the `result_shape[axis]` elements from `starts[axis]` on, `steps[axis]`
// apart.
absl::StatusOr<Tensor> StridedSlice(const Tensor& tensor, std::span<const int64_t> starts,
                                    std::span<const int64_t> steps, const Shape& result_shape);

// Returns the slices of `tensor` at `indices` along `axis`, all of which are in range.
Tensor Take(const Tensor& tensor, int64_t axis, std::span<const int64_t> indices);

// Returns a tensor whose element at [i, j, ...] is that of `tensor` at [sources[0][i],
// sources[1][j], ...], or the one element of `fill` where any of those is negative. No list is
// empty.
Tensor Pick(const Tensor& tensor, const std::vector<Shape>& sources, const Tensor& fill);

// Returns whether `perm` holds each of 0 ... perm.size() - 1.
bool IsPermutation(std::span<const int64_t> perm);

}  // namespace graft
