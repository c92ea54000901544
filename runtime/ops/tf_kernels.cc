// The operators of TensorFlow and TFLite that ONNX's cannot spell. Their declarations give their
// types, so each kernel checks its own operands.
#include <algorithm>
#include <cmath>

#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

// Along each axis, the result's i-th slice is the first operand's source(axis, i), or `fill`.
absl::StatusOr<Tensor> PickEach(const OpView& op, const Result& result, const Tensor& fill,
                                const std::function<int64_t(int, int64_t)>& source) {
  std::vector<Shape> sources;
  for (int axis = 0; axis < std::ssize(result.shape); ++axis) {
    GRAFT_TRY(SpendScratch(op, {result.shape[axis]}));
    for (int64_t& at : sources.emplace_back(Iota(result.shape[axis]))) at = source(axis, at);
  }
  return Pick(In(op, 0), sources, fill);
}

absl::StatusOr<Tensor> MirrorPad(const OpView& op, const Result& result) {
  const Shape& shape = In(op, 0).shape();
  const Tensor& pads = In(op, 1);
  GRAFT_TRY(CheckShape(op, 1, {std::ssize(shape), 2}));
  const Datum mode = op.arg("mode");
  if (mode.Is(Datum::Kind::kString)) GRAFT_TRY(CheckChoice(op, "mode", {"REFLECT", "SYMMETRIC"}));
  const int skipped = mode.text() == "REFLECT" ? 1 : 0;  // The edge itself.
  for (int64_t i = 0; i < pads.size(); ++i) {
    if (pads.GetInt(i) < 0 || pads.GetInt(i) > shape[i / 2] - skipped)
      return Disputed("a reflection that its axis does not hold");
  }
  return PickEach(op, result, In(op, 0), [&](int axis, int64_t i) {
    const int64_t at = i - pads.GetInt(int64_t{2} * axis);
    return at < 0 ? skipped - 1 - at : at < shape[axis] ? at : 2 * shape[axis] - 1 - skipped - at;
  });
}

absl::StatusOr<Tensor> Dilate(const OpView& op, const Result& result) {
  GRAFT_TRY(CheckShape(op, 1, {In(op, 0).rank()}));
  GRAFT_TRY(CheckOneElement(op, 2));
  const Shape steps = IntsArg(op, "dilations");
  if (In(op, 0).size() == 0 || std::ranges::any_of(steps, [](int64_t step) { return step < 1; }))
    return Invalid("`dilations` and the input's size must be positive");
  return PickEach(op, result, In(op, 2),
                  [&](int axis, int64_t i) { return i % steps[axis] == 0 ? i / steps[axis] : -1; });
}

absl::StatusOr<Tensor> Atan2(const OpView& op, const Result& result) {
  GRAFT_TRY(CheckShape(op, 1, *DimsOf(op, 0)));
  GRAFT_ASSIGN(Reals values, Widen(op, In(op, 0)));
  for (int64_t i = 0; i < result.size(); ++i)
    values[i] = std::atan2(values[i], In(op, 1).GetDouble(i));
  return Narrow(values, result);
}

// Rounds to 2^num_bits levels, which are shifted so that one of them is zero.
absl::StatusOr<Tensor> FakeQuant(const OpView& op, const Result& result) {
  const int64_t bits = IntArg(op, "num_bits");
  const auto min = static_cast<float>(FloatArg(op, "min"));
  const auto max = static_cast<float>(FloatArg(op, "max"));
  if (bits < 2 || bits > 16 || !(min < max))
    return Invalid("`num_bits` must be from 2 to 16, and `min` below `max`");
  GRAFT_TRY(CheckNoNan(In(op, 0)));
  const auto first = static_cast<float>(IntArg(op, "narrow_range"));
  const auto last = static_cast<float>((1 << bits) - 1);
  const float step = (max - min) / (last - first);
  const float zero = std::round(std::clamp(first - min / step, first, last));
  const float low = (first - zero) * step;
  const float high = (last - zero) * step;
  GRAFT_ASSIGN(Reals values, Widen(op, In(op, 0)));
  for (double& value : values) {
    const float shifted = std::fmin(std::fmax(static_cast<float>(value), low), high) - low;
    const float level = shifted * (1 / step);
    // Runtimes round before or after the shift, and multiply by reciprocals of their own.
    if (std::abs(level - std::floor(level) - 0.5F) <= 4e-7F * last)
      GRAFT_TRY(DisputedUnlessCompared(op, "a value that lies halfway between two levels"));
    value = std::round(level) * step + low;
  }
  return Narrow(values, result);
}

}  // namespace

void DefineTfKernels(Registry& registry) {
  Define(registry, "tf.MirrorPad", nullptr, MirrorPad);
  Define(registry, "tfl.MirrorPad", nullptr, MirrorPad);
  Define(registry, "tfl.Dilate", nullptr, Dilate);
  Define(registry, "tfl.Atan2", nullptr, Atan2);
  for (const char* name :
       {"tfl.FakeQuant", "tf.FakeQuantWithMinMaxArgs", "tf.FakeQuantWithMinMaxVars"}) {
    Define(registry, name, nullptr, FakeQuant);
  }
}

}  // namespace graft::ops
