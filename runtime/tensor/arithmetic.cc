#include "runtime/tensor/arithmetic.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "engine/base/vectorized.h"
#include "engine/ir/recipe.h"
#include "runtime/tensor/walk.h"

namespace graft {
namespace {

constexpr int64_t kBlock = 1024;
// Has room to fill the last lanes whole.
using Block = std::array<double, kBlock + kLanes>;

// A long chain of folds into one weight would otherwise take quadratic time.
constexpr int kMaxSteps = 4;

template <typename T>
void Widen(const char* from, int64_t count, double* to) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    std::array<T, kLanes> lanes;
    for (int64_t lane = 0; lane < kLanes; ++lane) lanes[lane] = Elements<T>{from}[i + lane];
    for (int64_t lane = 0; lane < kLanes; ++lane) to[i + lane] = lanes[lane];
  }
  for (; i < count; ++i) to[i] = Elements<T>{from}[i];
}

// Fills whole lanes, so it may write past `count`.
void Fill(double value, int64_t count, double* to) {
  for (int64_t i = 0; i < count; i += kLanes) {
    for (int64_t lane = 0; lane < kLanes; ++lane) to[i + lane] = value;
  }
}

template <typename T, typename Op>
void Store(Op op, const Block& x, const Block& y, int64_t count, char* out) {
  const auto lanes_at = [&](int64_t i) {
    std::array<T, kLanes> lanes;
    for (int64_t lane = 0; lane < kLanes; ++lane)
      lanes[lane] = static_cast<T>(op(x[i + lane], y[i + lane]));
    return lanes;
  };
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes)
    std::memcpy(out + i * sizeof(T), lanes_at(i).data(), kLanes * sizeof(T));
  if (i < count) std::memcpy(out + i * sizeof(T), lanes_at(i).data(), (count - i) * sizeof(T));
}

struct Operand {
  Tensor tensor;
  RowWalk rows;  // Over the result, with the places in `tensor`.
};

// Reads an operand's elements in the order of the result's.
class Reader {
 public:
  Reader(const Operand& operand, int64_t first)
      : tensor_(operand.tensor), rows_(operand.rows), column_(rows_.Seek(first)) {}

  void Read(int64_t count, Block& block) {
    const bool is_narrow = tensor_.dtype() == DType::kF32;
    const int64_t width = is_narrow ? sizeof(float) : sizeof(double);
    const RowWalk::Axis row = rows_.row();
    for (int64_t done = 0; done < count;) {
      const int64_t run = std::min(count - done, row.size - column_);
      if (row.a == 0) {
        Fill(tensor_.GetDouble(rows_.a()), run, &block[done]);
      } else {
        const char* from =
            tensor_.BytesAt((rows_.a() + column_) * width, run * width, scratch_).data();
        is_narrow ? Widen<float>(from, run, &block[done]) : Widen<double>(from, run, &block[done]);
      }
      done += run;
      column_ += run;
      if (column_ < row.size) continue;
      column_ = 0;
      rows_.Next();
    }
    Fill(1, kLanes, &block[count]);
  }

 private:
  const Tensor& tensor_;
  RowWalk rows_;
  int64_t column_;
  std::string scratch_;
};

// Each element is computed in 64 bits, and then rounded to `dtype`.
class Combination final : public Recipe {
 public:
  Combination(BasicOp op, Operand a, Operand b, DType dtype)
      : op_(op), a_(std::move(a)), b_(std::move(b)), dtype_(dtype) {}

  void Compute(int64_t first, int64_t count, char* out) const override {
    if (count == 0) return;
    Reader a(a_, first);
    Reader b(b_, first);
    Vectorized([&] {
      dtype_ == DType::kF32 ? ComputeAs<float>(a, b, count, out)
                            : ComputeAs<double>(a, b, count, out);
    });
  }

  // Rounding keeps the order of numbers, so the same operation on bounds gives bounds.
  Extremes Bounds() const override {
    const Extremes a = BoundsOf(a_.tensor);
    const Extremes b = BoundsOf(b_.tensor);
    if (!std::isfinite(a.largest) || !std::isfinite(b.largest)) return {0, NAN, true};
    Extremes bounds;
    if (op_ == BasicOp::kMultiply) {
      bounds = {a.least * b.least, a.largest * b.largest, a.has_zero || b.has_zero};
    } else if (op_ == BasicOp::kDivide) {
      bounds = {a.least / b.largest, b.has_zero ? NAN : a.largest / b.least, a.has_zero};
    } else {
      // What is left when two terms cancel is at least the last digit of one.
      bounds = {std::min(a.least, b.least) * DBL_EPSILON / 2, a.largest + b.largest, true};
    }
    const double least = RoundTo(dtype_, bounds.least);
    return {least, RoundTo(dtype_, bounds.largest), bounds.has_zero || least == 0};
  }

  std::shared_ptr<const Recipe> RoundedToF32() const override {
    return std::make_shared<Combination>(op_, a_, b_, DType::kF32);
  }

  Cost cost() const override {
    const Cost a = CostOf(a_.tensor);
    const Cost b = CostOf(b_.tensor);
    return {a.held_bytes + b.held_bytes, a.steps + b.steps + 1, a.borrows || b.borrows};
  }

 private:
  template <typename T>
  void ComputeAs(Reader& a, Reader& b, int64_t count, char* out) const {
    alignas(64) Block x;
    alignas(64) Block y;
    for (int64_t run = 0; count > 0; count -= run, out += run * sizeof(T)) {
      run = std::min(count, kBlock);
      a.Read(run, x);
      b.Read(run, y);
      if (op_ == BasicOp::kAdd) Store<T>(std::plus(), x, y, run, out);
      if (op_ == BasicOp::kSubtract) Store<T>(std::minus(), x, y, run, out);
      if (op_ == BasicOp::kMultiply) Store<T>(std::multiplies(), x, y, run, out);
      if (op_ == BasicOp::kDivide) Store<T>(std::divides(), x, y, run, out);
    }
  }

  BasicOp op_;
  Operand a_;
  Operand b_;
  DType dtype_;
};

// Elements that are read many times are computed once.
Operand OperandOf(const Tensor& tensor, const Shape& shape) {
  const bool stays_deferred =
      tensor.size() > kBlock && tensor.size() == Volume(shape) && CostOf(tensor).steps < kMaxSteps;
  const Shape strides = BroadcastStrides(tensor.shape(), shape);
  return {stays_deferred ? tensor : tensor.Computed(), RowWalk(shape, strides, strides)};
}

}  // namespace

bool IsModerate(const Tensor& tensor) {
  return tensor.dtype() == DType::kF32 || LiesWithin(tensor, 1e-150, 1e150);
}

Tensor Combine(BasicOp op, const Tensor& a, const Tensor& b, Shape shape) {
  if (Volume(shape) == 0) return Tensor::Zeros(DType::kF64, std::move(shape));
  auto recipe =
      std::make_shared<Combination>(op, OperandOf(a, shape), OperandOf(b, shape), DType::kF64);
  return Tensor::Deferred(DType::kF64, std::move(shape), std::move(recipe));
}

}  // namespace graft
