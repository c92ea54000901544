// Convolutions.
#include <algorithm>

#include "runtime/ops/families.h"
#include "runtime/ops/integer_products.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/ops/window.h"
#include "runtime/tensor/layout.h"
#include "runtime/tensor/matrix.h"

namespace graft::ops {
namespace {

// The dimensions of the data and the weights, with what `kernel_shape` tells of them.
struct ConvDims {
  Dims x;
  Dims w;
  int64_t groups;

  Dims kernel() const { return Part(w, 2); }
};

// Nothing if neither operand has a known rank.
absl::StatusOr<std::optional<ConvDims>> ConvDimsOf(const OpView& op, int weights) {
  const int64_t groups = IntArg(op, "group");
  if (groups < 1) return Invalid("`group` must be positive");
  GRAFT_TRY(CheckMinRank(op, 0, 3));
  GRAFT_TRY(CheckMinRank(op, weights, 3));
  const Dims* ranked = DimsOf(op, 0) != nullptr ? DimsOf(op, 0) : DimsOf(op, weights);
  if (ranked == nullptr) return std::nullopt;
  ConvDims dims = {.groups = groups};
  GRAFT_ASSIGN(dims.x, DimsOfRank(op, 0, ranked->size()));
  GRAFT_ASSIGN(dims.w, DimsOfRank(op, weights, ranked->size()));
  if (op.arg("kernel_shape").ToInts()) {
    GRAFT_ASSIGN(const Shape kernel, WindowList(op, "kernel_shape", ranked->size() - 2, 1));
    for (size_t i = 0; i < kernel.size(); ++i) {
      GRAFT_ASSIGN(dims.w[2 + i], Merge(dims.w[2 + i], kernel[i]));
    }
  }
  return dims;
}

// The type hook of a convolution with its weights and bias at these operands.
Infer InferConv(int weights, int bias) {
  return [=](const OpView& op, Type& out) {
    GRAFT_ASSIGN(const std::optional<ConvDims> dims, ConvDimsOf(op, weights));
    if (!dims) return absl::OkStatus();
    GRAFT_TRY(Require(op, dims->x[1], dims->w[1] * dims->groups).status());
    GRAFT_TRY(DivideEvenly(dims->w[0], dims->groups).status());
    GRAFT_TRY(CheckShape(op, bias, {dims->w[0]}));
    GRAFT_ASSIGN(const Window window, SlideWindow(op, dims->x, dims->kernel()));
    for (const WindowAxis& axis : window.axes) {
      if (!window.is_same() && Negative(axis.size + axis.before + axis.after - axis.extent())) {
        return Invalid("the kernel is larger than the padded input");
      }
    }
    out.shape = Joined({dims->x[0], dims->w[0]}, window.Each(&WindowAxis::count));
    return absl::OkStatus();
  };
}

// The result, holding only the bias so far.
absl::StatusOr<Reals> Biased(const OpView& op, int bias, const Result& result) {
  GRAFT_ASSIGN(Reals y, Scratch(op, result.shape));
  const Lanes lanes(result.shape, 1);
  for (int64_t i = 0; op.has(bias) && i < lanes.outer * lanes.size; ++i) {
    std::fill_n(&y[i * lanes.inner], lanes.inner, In(op, bias).GetDouble(i % lanes.size));
  }
  return y;
}

// Calls f(index in a [channels * cells, positions] matrix, index in `channels` channels of an
// image).
template <typename F>
void ForEachTap(const Taps& taps, int64_t channels, F f) {
  int64_t i = 0;
  for (int64_t channel = 0; channel < channels; ++channel) {
    for (const int64_t offset : taps.offsets) {
      if (offset >= 0) f(i, channel * taps.channel_size + offset);
      ++i;
    }
  }
}

// Each group's windows become the columns of a matrix, which its filters multiply.
absl::Status Convolve(const OpView& op, int weights, const Reals& x, const Reals& w,
                      const Result& result, Reals& y) {
  const ConvDims dims = **ConvDimsOf(op, weights);
  GRAFT_ASSIGN(const Taps taps, TapsOf(op, *SlideWindow(op, dims.x, dims.kernel())));
  const int64_t channels = dims.w[1].number();
  const int64_t filters = result.shape[1] / dims.groups;
  const int64_t depth = channels * taps.cells;
  GRAFT_TRY(SpendSteps(op, {result.size(), depth}));
  GRAFT_ASSIGN(Reals columns, Scratch(op, {depth, taps.positions}));
  for (int64_t i = 0; i < result.shape[0] * dims.groups; ++i) {
    const double* image = x.data() + i * channels * taps.channel_size;
    ForEachTap(taps, channels, [&](int64_t to, int64_t from) { columns[to] = image[from]; });
    MultiplyAdd(w.data() + i % dims.groups * filters * depth, columns.data(),
                &y[i * filters * taps.positions], filters, depth, taps.positions);
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Conv(const OpView& op, const Result& result) {
  GRAFT_ASSIGN(const Reals x, Widen(op, In(op, 0)));
  GRAFT_ASSIGN(const Reals w, Widen(op, In(op, 1)));
  GRAFT_ASSIGN(Reals y, Biased(op, 2, result));
  GRAFT_TRY(Convolve(op, 1, x, w, result, y));
  return Narrow(y, result);
}

absl::StatusOr<Tensor> ConvInteger(const OpView& op, const Result& result) {
  GRAFT_ASSIGN(const Reals x, Centered(op, 0, 2));
  GRAFT_ASSIGN(const Reals w, Centered(op, 1, 3, 0));
  GRAFT_ASSIGN(Reals y, Scratch(op, result.shape));
  GRAFT_TRY(Convolve(op, 1, x, w, result, y));
  return Narrow(y, result);
}

absl::StatusOr<Tensor> QLinearConv(const OpView& op, const Result& result) {
  GRAFT_ASSIGN(const Reals x, Centered(op, 0, 2));
  GRAFT_ASSIGN(const Reals w, Centered(op, 3, 5, 0));
  GRAFT_ASSIGN(Reals y, Biased(op, 8, result));
  GRAFT_TRY(Convolve(op, 3, x, w, result, y));
  return Requantized(op, std::move(y), result, 1, Overflow::kSaturates);
}

// Sets the size of a transposed convolution's result along one axis, given the size that it has
// without padding and the one that `output_shape` asks for, if any.
void FitTransposed(const Window& window, const Dim& full, const Dim* wanted, WindowAxis& axis) {
  if (wanted == nullptr && !window.is_same()) {
    axis.size = full - axis.before - axis.after;
    return;
  }
  axis.size = wanted != nullptr ? *wanted : axis.count * axis.stride;
  const Dim total = full - axis.size;
  // Runtimes differ on where a result grows that is wanted larger, unless it is by one at the end.
  if (wanted != nullptr && total.Is(-1) && window.auto_pad != AutoPad::kSameUpper) {
    axis.before = axis.after = 0;
    return;
  }
  if (wanted == nullptr && !NonNegative(total)) axis.size = Dim();
  window.SharePadding(NonNegative(total) ? total : Dim(), axis);
}

// The window of the convolution whose gradient a ConvTranspose is: it slides over the result.
absl::StatusOr<Window> TransposedWindow(const OpView& op, const ConvDims& dims) {
  GRAFT_ASSIGN(Window window, ReadWindow(op, dims.kernel()));
  const size_t rank = window.axes.size();
  GRAFT_ASSIGN(const Shape extra, WindowList(op, "output_padding", rank, 0));
  const Shape given = IntsArg(op, "output_shape");
  const Dims wanted(given.begin(), given.end());
  if (!wanted.empty() && wanted.size() != rank && wanted.size() != rank + 2) {
    return Invalid("`output_shape` must have ", Plural(rank, "number"));
  }
  for (size_t i = 0; i < rank; ++i) {
    WindowAxis& axis = window.axes[i];
    axis.count = dims.x[2 + i];
    const Dim full = (axis.count - 1) * axis.stride + axis.extent() + extra[i];
    FitTransposed(window, full, wanted.empty() ? nullptr : &wanted[wanted.size() - rank + i], axis);
    if (Negative(axis.size - 1)) return Invalid("the result would have no size");
    // ONNX Runtime loses its place where the result has room for one more window.
    const Dim spare = axis.size + axis.before + axis.after - full + extra[i];
    if (!Negative(spare - axis.stride)) axis.before = Dim();
    if (window.is_same() && wanted.empty() && extra[i] >= axis.stride) axis.size = Dim();
  }
  return window;
}

absl::Status InferConvTranspose(const OpView& op, Type& out) {
  GRAFT_ASSIGN(const std::optional<ConvDims> dims, ConvDimsOf(op, 1));
  if (!dims) return absl::OkStatus();
  GRAFT_ASSIGN(const Dim channels, Require(op, dims->x[1], dims->w[0]));
  GRAFT_TRY(DivideEvenly(channels, dims->groups).status());
  const Dim filters = dims->w[1] * dims->groups;
  GRAFT_TRY(CheckShape(op, 2, {filters}));
  GRAFT_ASSIGN(const Window window, TransposedWindow(op, *dims));
  out.shape = Joined({dims->x[0], filters}, window.Each(&WindowAxis::size));
  return absl::OkStatus();
}

// Each group's weights as a [filters * cells, channels] matrix.
absl::StatusOr<Reals> TransposedWeights(const OpView& op, const Shape& grouped) {
  GRAFT_TRY(op.Spend(In(op, 1).StoredBytes(), 0));
  GRAFT_ASSIGN(const Tensor w, Transpose(In(op, 1).Reshaped(grouped), Shape{0, 2, 1}));
  return Widen(op, w);
}

absl::StatusOr<Tensor> ConvTranspose(const OpView& op, const Result& result) {
  const ConvDims dims = **ConvDimsOf(op, 1);
  GRAFT_ASSIGN(const Taps taps, TapsOf(op, *TransposedWindow(op, dims)));
  const int64_t channels = dims.x[1].number() / dims.groups;
  const int64_t filters = dims.w[1].number();
  const int64_t rows = filters * taps.cells;
  GRAFT_TRY(SpendSteps(op, {result.shape[0], dims.groups, channels + 1, rows, taps.positions}));
  GRAFT_ASSIGN(const Reals x, Widen(op, In(op, 0)));
  GRAFT_ASSIGN(const Reals w, TransposedWeights(op, {dims.groups, channels, rows}));
  GRAFT_ASSIGN(Reals columns, Scratch(op, {rows, taps.positions}));
  GRAFT_ASSIGN(Reals y, Biased(op, 2, result));
  for (int64_t i = 0; i < result.shape[0] * dims.groups; ++i) {
    std::ranges::fill(columns, 0);
    MultiplyAdd(w.data() + i % dims.groups * rows * channels,
                x.data() + i * channels * taps.positions, columns.data(), rows, channels,
                taps.positions);
    double* image = &y[i * filters * taps.channel_size];
    ForEachTap(taps, filters, [&](int64_t from, int64_t to) { image[to] += columns[from]; });
  }
  return Narrow(y, result);
}

}  // namespace

void DefineConv(Registry& registry) {
  constexpr int kNoOperand = 9;
  Define(registry, "Conv", InferConv(1, 2), Conv);
  Define(registry, "ConvTranspose", InferConvTranspose, ConvTranspose);
  Define(registry, "DeformConv", InferConv(1, 3));
  Define(registry, "ConvInteger", InferConv(1, kNoOperand), ConvInteger);
  Define(registry, "QLinearConv", InferConv(3, 8), QLinearConv);
}

}  // namespace graft::ops
