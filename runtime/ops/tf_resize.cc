// ResizeBilinear and ResizeNearestNeighbor, of TensorFlow and TFLite. Both find their coordinates
// in 32-bit floats, where ONNX's Resize leaves the precision open.
#include <algorithm>
#include <cmath>

#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

absl::Status InferResize(const OpView& op, Type& out) {
  GRAFT_ASSIGN(const Dims image, DimsOfRank(op, 0, 4));
  GRAFT_TRY(CheckShape(op, 1, {2}));
  GRAFT_ASSIGN(const std::optional<Dims> given, SizesOf(op, 1));
  const Dims size = given.value_or(Dims(2));
  out.shape = Dims{image[0], size[0], size[1], image[3]};
  return absl::OkStatus();
}

// How the result's height or width lies over the image's.
struct Axis {
  Axis(const OpView& op, const Result& result, int axis)
      : from(In(op, 0).shape()[axis]),
        to(result.shape[axis]),
        aligned(IntArg(op, "align_corners") != 0),
        offset(IntArg(op, "half_pixel_centers") != 0 ? 0.5F : 0.0F) {}

  float Scaled(int64_t i) const {
    const int ends = aligned && to > 1 ? 1 : 0;
    const float scale = static_cast<float>(from - ends) / static_cast<float>(to - ends);
    return (static_cast<float>(i) + offset) * scale;
  }
  int64_t Inside(float x) const {
    return std::clamp<int64_t>(static_cast<int64_t>(x), 0, from - 1);
  }

  int64_t from;
  int64_t to;
  bool aligned;
  float offset;
};

absl::Status CheckResizable(const OpView& op) {
  if (In(op, 0).size() == 0) return Invalid("there is nothing to resize");
  if (IntArg(op, "align_corners") != 0 && IntArg(op, "half_pixel_centers") != 0)
    return Disputed("`align_corners` with `half_pixel_centers`");
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Nearest(const OpView& op, const Result& result) {
  GRAFT_TRY(CheckResizable(op));
  std::vector<Shape> sources;
  for (const int64_t size : result.shape) {
    GRAFT_TRY(SpendScratch(op, {size}));
    sources.push_back(Iota(size));
  }
  for (const int i : {1, 2}) {
    const Axis axis(op, result, i);
    for (int64_t& at : sources[i])
      at = axis.Inside(axis.aligned ? std::round(axis.Scaled(at)) : axis.Scaled(at));
  }
  return Pick(In(op, 0), sources, In(op, 0));
}

absl::StatusOr<Tensor> Bilinear(const OpView& op, const Result& result) {
  GRAFT_TRY(CheckResizable(op));
  GRAFT_TRY(CheckFinite(In(op, 0)));
  if (!IsFloat(result.dtype)) return Disputed("how interpolated integers are rounded");
  GRAFT_ASSIGN(Reals values, Widen(op, In(op, 0)));
  Shape shape = In(op, 0).shape();
  for (const int i : {1, 2}) {
    const Axis axis(op, result, i);
    const Lanes from(shape, i);
    shape[i] = axis.to;
    const Lanes to(shape, i);
    GRAFT_ASSIGN(Reals next, Scratch(op, shape));
    for (int64_t k = 0; k < axis.to; ++k) {
      const float x = axis.Scaled(k) - axis.offset;
      const double part = x - std::floor(x);
      const int64_t low = axis.Inside(std::floor(x));
      const int64_t high = axis.Inside(std::ceil(x));
      for (int64_t lane = 0; lane < to.count(); ++lane) {
        next[to.At(lane, k)] =
            std::lerp(values[from.At(lane, low)], values[from.At(lane, high)], part);
      }
    }
    values = std::move(next);
  }
  return Narrow(values, result);
}

}  // namespace

void DefineTfResize(Registry& registry) {
  for (const char* dialect : {"tf", "tfl"}) {
    Define(registry, Cat(dialect, ".ResizeBilinear"), InferResize, Bilinear);
    Define(registry, Cat(dialect, ".ResizeNearestNeighbor"), InferResize, Nearest);
  }
}

}  // namespace graft::ops
