// Pooling over windows.
#include <algorithm>
#include <cmath>

#include "runtime/ops/bounds.h"
#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/ops/window.h"

namespace graft::ops {
namespace {

absl::StatusOr<Window> PoolWindow(const OpView& op) {
  const size_t rank = std::max<size_t>(IntsArg(op, "kernel_shape").size(), 1);
  GRAFT_ASSIGN(const Shape kernel, WindowList(op, "kernel_shape", rank, 1));
  GRAFT_ASSIGN(const Dims x, DimsOfRank(op, 0, rank + 2));
  GRAFT_ASSIGN(Window window, SlideWindow(op, x, Dims(kernel.begin(), kernel.end())));
  for (WindowAxis& axis : window.axes) {
    // ONNX Runtime pads as if there were no dilation.
    if (window.is_same() && axis.extent() != axis.kernel) axis.count = Dim();
  }
  return window;
}

absl::Status InferPool(const OpView& op, Type& out) {
  GRAFT_ASSIGN(const Window window, PoolWindow(op));
  const Dims x = *DimsOfRank(op, 0, window.axes.size() + 2);
  out.shape = Joined({x[0], x[1]}, window.Each(&WindowAxis::count));
  return absl::OkStatus();
}

absl::Status InferMaxPool(const OpView& op, Types& types) {
  GRAFT_TRY(InferPool(op, types[0]));
  SetShape(types, 1, types[0].shape);
  return absl::OkStatus();
}

// What one window covers.
struct Patch {
  Shape elements;  // Their places in the whole input.
  int64_t padding = 0;
  int64_t outside = 0;
};

// Computes each element of the result from its patch, unless `pool` fails.
absl::StatusOr<Tensor> Pool(const OpView& op, const Result& result,
                            const std::function<absl::StatusOr<double>(const Patch&)>& pool) {
  GRAFT_ASSIGN(const Taps taps, TapsOf(op, *PoolWindow(op)));
  GRAFT_TRY(SpendSteps(op, {result.size(), taps.cells}));
  GRAFT_ASSIGN(Reals y, Scratch(op, result.shape));
  Patch patch;
  for (size_t i = 0; i < y.size(); ++i) {
    patch.elements.clear();
    patch.padding = patch.outside = 0;
    const int64_t channel = i / taps.positions * taps.channel_size;
    for (size_t tap = i % taps.positions; tap < taps.offsets.size(); tap += taps.positions) {
      const int64_t offset = taps.offsets[tap];
      if (offset >= 0) patch.elements.push_back(channel + offset);
      patch.padding += offset == Taps::kPadding;
      patch.outside += offset == Taps::kOutside;
    }
    GRAFT_ASSIGN(y[i], pool(patch));
  }
  return Narrow(y, result);
}

// The place of an element once the spatial axes are in column-major order.
int64_t ColumnMajor(int64_t offset, const Shape& shape) {
  int64_t reversed = 0;
  int64_t channel_size = 1;
  for (size_t axis = shape.size() - 1; axis >= 2; --axis) {
    reversed = reversed * shape[axis] + offset % shape[axis];
    offset /= shape[axis];
    channel_size *= shape[axis];
  }
  return offset * channel_size + reversed;
}

// Runtimes start their search from the lowest finite number, or from the first element.
bool IsLowest(double value, DType dtype) {
  return IsFloat(dtype) && std::isinf(RoundTo(dtype, value * (1 + Epsilon(dtype)))) && value < 0;
}

absl::StatusOr<Tensors> MaxPool(const OpView& op, std::span<const Type> types) {
  const Tensor& x = In(op, 0);
  GRAFT_TRY(CheckNoNan(x));
  GRAFT_ASSIGN(const Result result, ResultOf(types[0]));
  const bool indexed = types.size() > 1;
  const bool column_major = IntArg(op, "storage_order") != 0;
  Tensor indices = Tensor::Zeros(DType::kI64, indexed ? result.shape : Shape());
  int64_t done = 0;
  const auto largest = [&](const Patch& patch) -> absl::StatusOr<double> {
    if (patch.elements.empty()) return Disputed("a window of nothing but padding");
    const int64_t at =
        std::ranges::max(patch.elements, {}, [&](int64_t i) { return x.GetDouble(i); });
    const double value = x.GetDouble(at);
    const bool lowest = IsFloat(x.dtype()) ? IsLowest(value, x.dtype())
                                           : !Fits(x.dtype(), static_cast<int64_t>(value) - 1);
    if (value == -kInfinity || (indexed && lowest))
      return Disputed("a window of the lowest numbers");
    if (indexed) indices.SetInt(done++, column_major ? ColumnMajor(at, x.shape()) : at);
    return value;
  };
  GRAFT_ASSIGN(const Tensor y, Pool(op, result, largest));
  return Tensors{y, indices};
}

// From opset 19, ONNX Runtime counts padding as if `pads` were pairs of before and after.
bool PadsReadAlike(const Window& window) {
  const Dims pads = Joined(window.Each(&WindowAxis::before), window.Each(&WindowAxis::after));
  for (size_t i = 0; i < window.axes.size(); ++i) {
    const WindowAxis& axis = window.axes[i];
    // Under SAME it also lets a long stride make a pad negative.
    const bool may_be_negative = window.is_same() && Negative(axis.extent() - axis.stride);
    if (may_be_negative || pads[2 * i + 1] != axis.after) return false;
  }
  return true;
}

absl::StatusOr<Tensor> AveragePool(const OpView& op, const Result& result) {
  const Tensor& x = In(op, 0);
  const bool counts_padding = IntArg(op, "count_include_pad") != 0;
  const bool is_old = op.version() < 19;
  if (counts_padding && !is_old && !PadsReadAlike(*PoolWindow(op))) return Disputed("these pads");
  return Pool(op, result, [&](const Patch& patch) -> absl::StatusOr<double> {
    const int64_t count = patch.elements.size() + (counts_padding ? patch.padding : 0);
    if (count == 0 || (counts_padding && patch.outside > 0 && is_old)) {
      return Disputed("how many elements this window has");
    }
    double sum = 0;
    for (const int64_t i : patch.elements) sum += x.GetDouble(i);
    return sum / count;
  });
}

absl::StatusOr<Tensor> LpPool(const OpView& op, const Result& result) {
  const Tensor& x = In(op, 0);
  const auto p = static_cast<double>(IntArg(op, "p"));
  if (p < 1) return Invalid("`p` must be positive");
  return Pool(op, result, [&](const Patch& patch) {
    double sum = 0;
    for (const int64_t i : patch.elements) sum += std::pow(std::abs(x.GetDouble(i)), p);
    return std::pow(sum, 1 / p);
  });
}

// Whether each window provably holds an element, given that no spatial axis is empty.
bool CoversData(const Window& window) {
  return std::ranges::all_of(window.axes, [&](const WindowAxis& axis) {
    const bool unpadded = axis.before.Is(0) && axis.after.Is(0) && !axis.count.is_unknown();
    if (unpadded) return true;
    if (axis.dilation > 1 && !NonNegative(axis.size - axis.dilation)) return false;
    if (window.is_same()) return axis.dilation == 1;
    return !axis.count.is_unknown() && Positive(axis.extent() - axis.before) &&
           Positive(axis.extent() - axis.after);
  });
}

Range MaxPoolBounds(const OpView& op) {
  const absl::StatusOr<Window> window = PoolWindow(op);
  return window.ok() && CoversData(*window) ? op.range(0) : Range();
}

Range AveragePoolBounds(const OpView& op) {
  const absl::StatusOr<Window> window = PoolWindow(op);
  if (!window.ok()) return {};
  const bool has_zeros = IntArg(op, "count_include_pad") != 0 || !CoversData(*window);
  return MeanOf(has_zeros ? Hull(op.range(0), {0, 0}) : op.range(0),
                Product(window->Each(&WindowAxis::kernel)), op.type(0).dtype);
}

}  // namespace

void DefinePool(Registry& registry) {
  DefineGeneral(registry, "MaxPool", InferMaxPool, MaxPool, MaxPoolBounds);
  Define(registry, "AveragePool", InferPool, AveragePool, AveragePoolBounds);
  Define(registry, "LpPool", InferPool, LpPool, Always(kNonNegative));
}

}  // namespace graft::ops
