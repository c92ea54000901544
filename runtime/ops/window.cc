#include "runtime/ops/window.h"

#include <algorithm>

#include "runtime/ops/shapes.h"

namespace graft::ops {
namespace {

absl::StatusOr<AutoPad> AutoPadOf(const OpView& op) {
  const std::string text = TextArg(op, "auto_pad");
  if (text.empty() || text == "NOTSET") return AutoPad::kNone;
  GRAFT_TRY(CheckChoice(op, "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
  if (text == "VALID") return AutoPad::kValid;
  return text == "SAME_UPPER" ? AutoPad::kSameUpper : AutoPad::kSameLower;
}

void SlideSame(const Window& window, WindowAxis& axis) {
  axis.count = FloorDiv(axis.size + (axis.stride - 1), axis.stride);
  const Dim needed = (axis.count - 1) * axis.stride + axis.extent() - axis.size;
  // Where the last window ends early, some runtimes share out the negative amount, and others not.
  window.SharePadding(needed.Is(-1) ? Dim(0) : Negative(needed) ? Dim() : needed, axis);
}

// With `ceil_mode` a last window that would start in the padding is dropped, from opset 22 by the
// specification and in every opset by ONNX Runtime.
Dim RoundedUpCount(const OpView& op, const WindowAxis& axis, const Dim& room) {
  Dim count = FloorDiv(room + (axis.stride - 1), axis.stride) + 1;
  if (NonNegative(axis.extent() - axis.after - axis.stride)) return count;
  const Dim slack = axis.size + axis.before - (count - 1) * axis.stride;
  if (Positive(slack)) return count;
  return slack.is_number() && op.version() >= 22 ? count - 1 : Dim();
}

void Slide(const OpView& op, const Window& window, WindowAxis& axis) {
  const Dim room = axis.size + axis.before + axis.after - axis.extent();
  axis.count = FloorDiv(room, axis.stride) + 1;
  if (IntArg(op, "ceil_mode") == 0) return;
  const Dim rounded_up = RoundedUpCount(op, axis, room);
  // The specification's formula for VALID ignores `ceil_mode`, and ONNX Runtime does not.
  axis.count = window.auto_pad == AutoPad::kNone || rounded_up == axis.count ? rounded_up : Dim();
}

// The taps of one axis, as [cells, positions].
Shape AxisTaps(const WindowAxis& axis) {
  const int64_t size = axis.size.number();
  Shape taps;
  for (int64_t cell = 0; cell < axis.kernel.number(); ++cell) {
    for (int64_t position = 0; position < axis.count.number(); ++position) {
      const int64_t at = position * axis.stride + cell * axis.dilation - axis.before.number();
      const bool outside = at >= size + axis.after.number();
      taps.push_back(outside ? Taps::kOutside : at < 0 || at >= size ? Taps::kPadding : at);
    }
  }
  return taps;
}

// The taps of the axes so far, with one more axis inside them.
Taps Extended(const Taps& outer, const WindowAxis& axis) {
  const Shape inner = AxisTaps(axis);
  const int64_t cells = axis.kernel.number();
  const int64_t count = axis.count.number();
  const int64_t size = axis.size.number();
  Taps taps = {outer.cells * cells, outer.positions * count, outer.channel_size * size};
  taps.offsets.resize(taps.cells * taps.positions);
  ForEachBroadcast({outer.cells, cells, outer.positions, count},
                   {outer.cells, 1, outer.positions, 1}, {cells, 1, count},
                   [&](int64_t k, int64_t i, int64_t j) {
                     const int64_t lower = std::min(outer.offsets[i], inner[j]);
                     taps.offsets[k] = lower < 0 ? lower : outer.offsets[i] * size + inner[j];
                   });
  return taps;
}

}  // namespace

Dims Window::Each(Dim WindowAxis::* member) const {
  Dims dims;
  for (const WindowAxis& axis : axes) dims.push_back(axis.*member);
  return dims;
}

void Window::SharePadding(const Dim& total, WindowAxis& axis) const {
  const Dim half = FloorDiv(total, 2);
  axis.before = auto_pad == AutoPad::kSameUpper ? half : total - half;
  axis.after = total - axis.before;
}

absl::StatusOr<Shape> WindowList(const OpView& op, std::string_view name, size_t count,
                                 int64_t least) {
  Shape list = op.arg(name).ToInts().value_or(Shape(count, least));
  const auto fits = [least](int64_t number) { return number >= least && number <= INT32_MAX; };
  if (list.size() == count && std::ranges::all_of(list, fits)) return list;
  return Invalid('`', name, "` is [", Join(list), "], but must be ", Plural(count, "number"),
                 " of ", least, " or more");
}

absl::StatusOr<Window> ReadWindow(const OpView& op, const Dims& kernel) {
  const size_t rank = kernel.size();
  Window window;
  GRAFT_ASSIGN(window.auto_pad, AutoPadOf(op));
  GRAFT_ASSIGN(const Shape strides, WindowList(op, "strides", rank, 1));
  GRAFT_ASSIGN(const Shape dilations, WindowList(op, "dilations", rank, 1));
  GRAFT_ASSIGN(const Shape pads, WindowList(op, "pads", 2 * rank, 0));
  if (window.auto_pad != AutoPad::kNone && pads != Shape(2 * rank, 0)) {
    return Invalid("`pads` and `auto_pad` exclude each other");
  }
  for (size_t i = 0; i < rank; ++i) {
    if (kernel[i].Is(0)) return Invalid("the kernel is empty");
    window.axes.push_back({{}, kernel[i], strides[i], dilations[i], pads[i], pads[rank + i]});
  }
  return window;
}

absl::StatusOr<Window> SlideWindow(const OpView& op, const Dims& input, const Dims& kernel) {
  GRAFT_ASSIGN(Window window, ReadWindow(op, kernel));
  for (size_t i = 0; i < kernel.size(); ++i) {
    WindowAxis& axis = window.axes[i];
    axis.size = input[2 + i];
    window.is_same() ? SlideSame(window, axis) : Slide(op, window, axis);
    // Where no window fits, runtimes fail, or give no element, or one.
    if (Negative(axis.count - 1)) axis.count = Dim();
  }
  return window;
}

absl::StatusOr<Taps> TapsOf(const OpView& op, const Window& window) {
  Taps taps = {1, 1, 1, {0}};
  for (const WindowAxis& axis : window.axes) {
    if (!Numbers({axis.size, axis.before, axis.after, axis.count})) return Disputed("this window");
    GRAFT_TRY(
        SpendScratch(op, {taps.cells, taps.positions, axis.kernel.number(), axis.count.number()}));
    GRAFT_TRY(SpendScratch(op, {axis.kernel.number(), axis.count.number() + 1}));
    taps = Extended(taps, axis);
  }
  return taps;
}

}  // namespace graft::ops
