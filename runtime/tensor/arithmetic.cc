#include "runtime/tensor/arithmetic.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <future>
#include <thread>

#include "runtime/tensor/walk.h"

namespace graft {
namespace {

// Loops of a fixed length over local arrays become vector instructions on any processor.
constexpr int64_t kBlock = 128;
using Block = std::array<double, kBlock>;

constexpr int64_t kElementsPerThread = 1 << 19;
constexpr int64_t kMaxThreads = 8;

// Appends `count` elements, or one element so many times if `stride` is 0.
void Load(const Tensor& from, int64_t start, int64_t stride, int64_t count, double* to) {
  if (stride == 0) {
    const double value = from.GetDouble(start);
    if (count == kBlock) {
      std::fill_n(to, kBlock, value);
    } else {
      std::fill_n(to, count, value);
    }
  } else if (from.dtype() == DType::kF64) {
    std::memcpy(to, from.bytes().data() + start * sizeof(double), count * sizeof(double));
  } else if (count == kBlock) {
    std::array<float, kBlock> narrow;
    std::memcpy(narrow.data(), from.bytes().data() + start * sizeof(float), sizeof narrow);
    std::ranges::copy(narrow, to);
  } else {
    for (int64_t i = 0; i < count; ++i) to[i] = from.elements<float>()[start + i];
  }
}

// Gathers pairs of elements, and stores their results a block at a time.
class Combiner {
 public:
  Combiner(BasicOp op, const Tensor& a, const Tensor& b, DType dtype, char* out)
      : op_(op), a_(a), b_(b), dtype_(dtype), out_(out) {}

  void AddRow(int64_t a, int64_t b, const RowWalk::Axis& row) {
    for (int64_t done = 0; done < row.size;) {
      // A long row starts a block, so that all but its last are loaded whole.
      if (row.size - done >= kBlock) Flush();
      const int64_t count = std::min(row.size - done, kBlock - held_);
      Load(a_, a + done * row.a, row.a, count, &x_[held_]);
      Load(b_, b + done * row.b, row.b, count, &y_[held_]);
      done += count;
      held_ += count;
      if (held_ == kBlock) Flush();
    }
  }

  void Flush() {
    if (held_ == 0) return;
    std::fill(x_.begin() + held_, x_.end(), 1);
    std::fill(y_.begin() + held_, y_.end(), 1);
    if (op_ == BasicOp::kAdd) Compute(std::plus());
    if (op_ == BasicOp::kSubtract) Compute(std::minus());
    if (op_ == BasicOp::kMultiply) Compute(std::multiplies());
    if (op_ == BasicOp::kDivide) Compute(std::divides());
    if (dtype_ == DType::kF64) return Store(x_);
    std::array<float, kBlock> narrow;
    int abnormal = 0;
    for (int64_t i = 0; i < kBlock; ++i) {
      narrow[i] = static_cast<float>(x_[i]);
      const float size = std::abs(narrow[i]);
      abnormal |= static_cast<int>(size == INFINITY) |
                  (static_cast<int>(size < FLT_MIN) & static_cast<int>(x_[i] != 0));
    }
    in_range_ &= abnormal == 0;
    Store(narrow);
  }

  bool in_range() const { return in_range_; }

 private:
  template <typename F>
  void Compute(F f) {
    for (int64_t i = 0; i < kBlock; ++i) x_[i] = f(x_[i], y_[i]);
  }
  template <typename T>
  void Store(const std::array<T, kBlock>& results) {
    const size_t bytes = std::exchange(held_, 0) * sizeof(T);
    std::memcpy(std::exchange(out_, out_ + bytes), results.data(), bytes);
  }

  BasicOp op_;
  const Tensor& a_;
  const Tensor& b_;
  DType dtype_;
  char* out_;
  Block x_ = {};
  Block y_ = {};
  int64_t held_ = 0;
  bool in_range_ = true;
};

}  // namespace

bool IsModerate(const Tensor& tensor) {
  for (int64_t i = 0; tensor.dtype() == DType::kF64 && i < tensor.size(); ++i) {
    const double size = std::abs(tensor.elements<double>()[i]);
    if (size > 1e150 || (size < 1e-150 && size != 0)) return false;
  }
  return true;
}

double Magnitude(const Tensor& tensor) {
  if (tensor.dtype() == DType::kF32) {
    // Without their signs, floats are in the order of their bits, and NaN comes last.
    const Elements<uint32_t> bits = tensor.elements<uint32_t>();
    uint32_t largest = 0;
    for (int64_t i = 0; i < tensor.size(); ++i) largest = std::max(largest, bits[i] & INT32_MAX);
    return std::bit_cast<float>(largest);
  }
  double largest = 0;
  for (int64_t i = 0; i < tensor.size() && !std::isnan(largest); ++i)
    largest = std::max(std::abs(tensor.GetDouble(i)), largest);
  return largest;
}

std::optional<Tensor> Combine(BasicOp op, const Tensor& a, const Tensor& b, const Shape& shape,
                              DType dtype) {
  Tensor result = Tensor::Zeros(dtype, shape);
  if (result.size() == 0) return result;
  if (result.size() == 1 && shape.empty()) {
    const std::optional<Tensor> row = Combine(op, a, b, {1}, dtype);
    return row ? std::optional(row->Reshaped({})) : std::nullopt;
  }
  const Shape a_strides = BroadcastStrides(a.shape(), shape);
  const Shape b_strides = BroadcastStrides(b.shape(), shape);

  // Each thread takes a range of the first axis that is not of size 1.
  size_t axis = 0;
  while (axis + 1 < shape.size() && shape[axis] == 1) ++axis;
  int64_t parts = std::min({result.size() / kElementsPerThread, shape[axis], kMaxThreads});
  parts = parts > 1 ? std::clamp<int64_t>(std::thread::hardware_concurrency(), 1, parts) : 1;
  const int64_t slice_bytes = PackedBytes(dtype, result.size() / shape[axis]);
  const auto combine_part = [&](int64_t part) {
    const int64_t first = shape[axis] * part / parts;
    Shape own = shape;
    own[axis] = shape[axis] * (part + 1) / parts - first;
    Combiner combiner(op, a, b, dtype, result.mutable_data<char>() + first * slice_bytes);
    RowWalk walk(own, a_strides, b_strides);
    do {
      combiner.AddRow(first * a_strides[axis] + walk.a(), first * b_strides[axis] + walk.b(),
                      walk.row());
    } while (walk.Next());
    combiner.Flush();
    return combiner.in_range();
  };
  std::vector<std::future<bool>> others;
  for (int64_t part = 1; part < parts; ++part) others.push_back(std::async(combine_part, part));
  bool in_range = combine_part(0);
  for (std::future<bool>& other : others) in_range &= other.get();
  return in_range ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace graft
