#include "runtime/tensor/walk.h"

namespace graft {

int64_t Volume(std::span<const int64_t> dims) {
  int64_t volume = 1;
  for (const int64_t dim : dims) volume *= dim;
  return volume;
}

Shape Strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t i = shape.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * shape[i - 1];
  return strides;
}

Shape BroadcastStrides(const Shape& shape, const Shape& result) {
  Shape strides = Strides(shape);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) strides[i] = 0;
  }
  strides.insert(strides.begin(), result.size() - shape.size(), 0);
  return strides;
}

bool NextIndex(const Shape& shape, Shape& index) {
  for (size_t i = shape.size(); i-- > 0;) {
    if (++index[i] < shape[i]) return true;
    index[i] = 0;
  }
  return false;
}

RowWalk::RowWalk(const Shape& shape, const Shape& a_strides, const Shape& b_strides) {
  for (size_t i = shape.size(); i-- > 0;) {
    if (shape[i] == 1) continue;
    const Axis axis = {shape[i], a_strides[i], b_strides[i]};
    Axis& inner = outer_.empty() ? row_ : outer_.back();
    if (inner.size == 1) {
      inner = axis;
    } else if (axis.a == inner.a * inner.size && axis.b == inner.b * inner.size) {
      inner.size *= axis.size;
    } else {
      outer_.push_back(axis);
    }
  }
}

bool RowWalk::Next() {
  for (Axis& axis : outer_) {
    a_ += axis.a;
    b_ += axis.b;
    if (++axis.at < axis.size) return true;
    a_ -= axis.a * axis.size;
    b_ -= axis.b * axis.size;
    axis.at = 0;
  }
  return false;
}

int64_t RowWalk::Seek(int64_t index) {
  int64_t rows = index / row_.size;
  for (Axis& axis : outer_) {
    axis.at = rows % axis.size;
    rows /= axis.size;
    a_ += axis.at * axis.a;
    b_ += axis.at * axis.b;
  }
  return index % row_.size;
}

Lanes::Lanes(const Shape& shape, int64_t first, int64_t last)
    : outer(Volume(std::span(shape).first(first))),
      size(Volume(std::span(shape).subspan(first, last - first))),
      inner(Volume(std::span(shape).subspan(last))) {}

}  // namespace graft
