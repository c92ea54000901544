// The geometry that convolutions and pools share: a window sliding over the spatial axes.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/ops/define.h"

namespace graft::ops {

// Whatever runtimes disagree on is unknown.
struct WindowAxis {
  Dim size;  // The size of the tensor that the window slides over.
  Dim kernel;
  int64_t stride = 1;
  int64_t dilation = 1;
  Dim before;  // Padding.
  Dim after;
  Dim count;  // The number of the window's positions.

  Dim extent() const { return (kernel - 1) * dilation + 1; }
};

enum class AutoPad { kNone, kValid, kSameUpper, kSameLower };

struct Window {
  std::vector<WindowAxis> axes;
  AutoPad auto_pad = AutoPad::kNone;

  bool is_same() const { return auto_pad >= AutoPad::kSameUpper; }
  Dims Each(Dim WindowAxis::* member) const;
  // Divides padding between the two ends of an axis, as `auto_pad` says.
  void SharePadding(const Dim& total, WindowAxis& axis) const;
};

// Returns a list parameter of `count` numbers, none below `least`, which is also their default.
absl::StatusOr<Shape> WindowList(const OpView& op, std::string_view name, size_t count,
                                 int64_t least);

// Reads and checks the node's parameters. `size` and `count` are left to the caller.
absl::StatusOr<Window> ReadWindow(const OpView& op, const Dims& kernel);

// Reads the window, and slides it over the spatial axes of `input`, which is [batch, channels,
// spatial axes...].
absl::StatusOr<Window> SlideWindow(const OpView& op, const Dims& input, const Dims& kernel);

// Taps say which element of one channel each cell of the kernel covers at each position of the
// window.
struct Taps {
  static constexpr int64_t kPadding = -1;
  static constexpr int64_t kOutside = -2;  // Past the padding, where `ceil_mode` can reach.

  int64_t cells;
  int64_t positions;
  int64_t channel_size;
  std::vector<int64_t> offsets;  // [cells, positions]
};

absl::StatusOr<Taps> TapsOf(const OpView& op, const Window& window);

}  // namespace graft::ops
