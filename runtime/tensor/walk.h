// Visiting the elements of a shape together with their places in strided arrays.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/ir/tensor.h"

namespace graft {

// Returns the product of dimensions that ElementCount has accepted, or of some of them.
int64_t Volume(std::span<const int64_t> dims);

// Returns how far apart, in elements, the neighbours along each axis of a dense array are.
Shape Strides(const Shape& shape);

// Returns the strides of `shape` as seen from `result`, to which it broadcasts: 0 where it is
// repeated.
Shape BroadcastStrides(const Shape& shape, const Shape& result);

// Steps `index` to the next place of `shape` in row-major order. Returns false once it has wrapped
// round.
bool NextIndex(const Shape& shape, Shape& index);

// The rows of a shape, with adjacent axes merged wherever two arrays' strides allow it.
class RowWalk {
 public:
  struct Axis {
    int64_t size = 1;
    int64_t a = 0;  // The stride in the first array.
    int64_t b = 0;
    int64_t at = 0;
  };

  // `shape` must have at least one element.
  RowWalk(const Shape& shape, const Shape& a_strides, const Shape& b_strides);

  const Axis& row() const { return row_; }
  int64_t a() const { return a_; }  // Where the current row starts in the first array.
  int64_t b() const { return b_; }
  bool Next();
  // Moves a new walk to the row of the `index`-th element, and returns its place in that row.
  int64_t Seek(int64_t index);

 private:
  Axis row_;
  std::vector<Axis> outer_;  // The innermost first.
  int64_t a_ = 0;
  int64_t b_ = 0;
};

// Calls f(i, offset_in_a, offset_in_b) for the i-th element of `shape`, in order.
template <typename F>
void ForEachStrided(const Shape& shape, const Shape& a_strides, const Shape& b_strides, F f) {
  if (Volume(shape) == 0) return;
  RowWalk walk(shape, a_strides, b_strides);
  const RowWalk::Axis row = walk.row();
  int64_t i = 0;
  do {
    const int64_t a = walk.a();
    const int64_t b = walk.b();
    for (int64_t k = 0; k < row.size; ++k) f(i++, a + k * row.a, b + k * row.b);
  } while (walk.Next());
}

// Calls f(i, index_in_a, index_in_b) for each element of `result`, to which both shapes broadcast.
template <typename F>
void ForEachBroadcast(const Shape& result, const Shape& a, const Shape& b, F f) {
  ForEachStrided(result, BroadcastStrides(a, result), BroadcastStrides(b, result), f);
}

// A shape seen as [outer, size, inner], where `size` spans the axes from `first` up to `last`.
struct Lanes {
  Lanes(const Shape& shape, int64_t first, int64_t last);
  Lanes(const Shape& shape, int64_t axis) : Lanes(shape, axis, axis + 1) {}

  int64_t count() const { return outer * inner; }
  // Returns where the k-th element of a lane lies.
  int64_t At(int64_t lane, int64_t k) const {
    return (lane / inner * size + k) * inner + lane % inner;
  }

  int64_t outer;
  int64_t size;
  int64_t inner;
};

}  // namespace graft
