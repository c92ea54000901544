// Fourier transforms and their windows. A last axis of 2 holds a complex number's parts.
#include <cmath>

#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/fourier.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"

namespace graft::ops {
namespace {

// The length that an operand gives. It is unknown if the operand is absent.
absl::StatusOr<Dim> LengthOf(const OpView& op, int operand) {
  GRAFT_TRY(CheckOneElement(op, operand));
  Dim length = op.has(operand) ? ScalarOf(op, operand) : Dim();
  if (Less(length, 1).value_or(false)) return Invalid("a length must be positive");
  return length;
}

// How many frequencies a transform of this length gives.
Dim Bins(const OpView& op, const Dim& length) {
  return IntArg(op, "onesided") != 0 ? FloorDiv(length, 2) + 1 : length;
}

// The samples of the first operand, whose last axis has one part or two.
absl::StatusOr<std::vector<Complex>> Samples(const OpView& op) {
  const int64_t parts = In(op, 0).shape().back();
  if (parts != 1 && parts != 2) return Invalid("the signal's last axis must have size 1 or 2");
  if (parts == 2 && IntArg(op, "onesided") != 0) return Disputed("one side of a complex signal");
  GRAFT_TRY(CheckFinite(In(op, 0)));
  GRAFT_ASSIGN(const Reals values, Widen(op, In(op, 0)));
  GRAFT_TRY(SpendScratch(op, {2, std::ssize(values)}));
  std::vector<Complex> samples;
  for (size_t i = 0; i < values.size(); i += parts)
    samples.emplace_back(values[i], parts == 2 ? values[i + 1] : 0);
  return samples;
}

void Put(Tensor& spectrum, int64_t index, Complex value) {
  spectrum.SetDouble(2 * index, value.real());
  spectrum.SetDouble(2 * index + 1, value.imag());
}

absl::StatusOr<std::optional<int64_t>> DftAxis(const OpView& op, int64_t rank) {
  const Datum given = op.arg("axis");
  if (!given.Is(Datum::Kind::kInt)) return std::nullopt;
  GRAFT_ASSIGN(const int64_t axis, ResolveAxis(given.as_int(), rank));
  if (axis == rank - 1) return Invalid("the last axis holds the parts of a number");
  return axis;
}

absl::Status InferDft(const OpView& op, Type& out) {
  GRAFT_TRY(CheckMinRank(op, 0, 2));
  const Dims* dims = DimsOf(op, 0);
  if (dims == nullptr) return absl::OkStatus();
  GRAFT_ASSIGN(const std::optional<int64_t> axis, DftAxis(op, dims->size()));
  GRAFT_ASSIGN(const Dim length, LengthOf(op, 1));
  Dims shape = axis ? *dims : Dims(dims->size());
  // Versions of ONNX and of its runtimes differ on the inverse of one side.
  const bool agreed = IntArg(op, "inverse") == 0 || IntArg(op, "onesided") == 0;
  if (axis) shape[*axis] = agreed ? Bins(op, op.has(1) ? length : shape[*axis]) : Dim();
  shape.back() = agreed ? Dim(2) : Dim();
  out.shape = std::move(shape);
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Dft(const OpView& op, const Result& result) {
  // Runtimes' fast transforms are off by far more than a rounding step.
  GRAFT_TRY(DisputedUnlessCompared(op, "the precision of a Fourier transform"));
  GRAFT_ASSIGN(const std::optional<int64_t> axis, DftAxis(op, In(op, 0).rank()));
  GRAFT_ASSIGN(const std::vector<Complex> samples, Samples(op));
  const auto of_numbers = [](const Shape& shape) { return Shape(shape.begin(), shape.end() - 1); };
  const Lanes from(of_numbers(In(op, 0).shape()), *axis);
  const Lanes to(of_numbers(result.shape), *axis);
  const int64_t length = op.has(1) ? In(op, 1).GetInt(0) : from.size;
  GRAFT_TRY(SpendSteps(op, {result.size(), 2, from.size}));
  GRAFT_TRY(SpendScratch(op, {2, length}));
  const std::vector<Complex> turns = Turns(length);
  const bool inverse = IntArg(op, "inverse") != 0;
  Tensor spectrum = result.Zeros();
  for (int64_t lane = 0; from.size > 0 && lane < to.count(); ++lane) {
    const int64_t first = from.At(lane, 0);
    for (int64_t k = 0; k < to.size; ++k) {
      const Complex sum = Frequency(&samples[first], from.size, from.At(lane, 1) - first,
                                    inverse ? length - k : k, turns);
      Put(spectrum, to.At(lane, k), inverse ? sum / static_cast<double>(length) : sum);
    }
  }
  return spectrum;
}

absl::StatusOr<Dim> FrameLength(const OpView& op) {
  GRAFT_ASSIGN(const Dim length, LengthOf(op, 3));
  GRAFT_ASSIGN(const Dims window, DimsOfRank(op, 2, 1));
  return Merge(length, window[0]);
}

absl::Status InferStft(const OpView& op, Type& out) {
  GRAFT_TRY(CheckMinRank(op, 0, 2));
  GRAFT_ASSIGN(const Dim step, LengthOf(op, 1));
  GRAFT_ASSIGN(const Dim length, FrameLength(op));
  const Dims signal = DimsOf(op, 0) != nullptr ? *DimsOf(op, 0) : Dims(2);
  const Dim spare = signal[1] - length;
  // Like any window, a frame is taken to fit at least once, unless it provably does not.
  const Dim frames = Negative(spare) ? Dim() : FloorDiv(spare, step) + 1;
  out.shape = Dims{signal[0], frames, Bins(op, length), 2};
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Stft(const OpView& op, const Result& result) {
  GRAFT_TRY(DisputedUnlessCompared(op, "the precision of a Fourier transform"));
  if (In(op, 0).rank() != 3) return Disputed("a signal without an axis for its parts");
  GRAFT_ASSIGN(const std::vector<Complex> samples, Samples(op));
  const int64_t length = FrameLength(op)->number();
  const int64_t frames = result.shape[1];
  const int64_t bins = result.shape[2];
  GRAFT_TRY(SpendSteps(op, {result.size(), 2, length}));
  const std::vector<Complex> turns = Turns(length);
  std::vector<Complex> frame(length);
  Tensor spectrum = result.Zeros();
  for (int64_t i = 0; i < result.shape[0] * frames; ++i) {
    const int64_t first = i / frames * In(op, 0).shape()[1] + i % frames * In(op, 1).GetInt(0);
    for (int64_t k = 0; k < length; ++k)
      frame[k] = samples[first + k] * (op.has(2) ? In(op, 2).GetDouble(k) : 1.0);
    for (int64_t k = 0; k < bins; ++k)
      Put(spectrum, i * bins + k, Frequency(frame.data(), length, 1, k, turns));
  }
  return spectrum;
}

absl::Status InferWindow(const OpView& op, Type& out) {
  GRAFT_TRY(CheckOneElement(op, 0));
  const Dim size = ScalarOf(op, 0);
  out.dtype = DTypeArg(op, "output_datatype", DType::kF32);
  out.shape = Dims{NonNegative(size) ? size : Dim()};
  return absl::OkStatus();
}

// The window a0 - a1 cos(t) + a2 cos(2t), where t goes once round.
Kernel CosineWindow(double a0, double a1, double a2) {
  return [=](const OpView& op, const Result& result) -> absl::StatusOr<Tensor> {
    const int64_t period = result.size() - (IntArg(op, "periodic") != 0 ? 0 : 1);
    if (!IsFloat(result.dtype) || period == 0) return Disputed("a window of integers, or of one");
    Tensor window = result.Zeros();
    for (int64_t i = 0; i < window.size(); ++i) {
      const double t = 2 * std::numbers::pi * i / period;
      window.SetDouble(i, a0 - a1 * std::cos(t) + a2 * std::cos(2 * t));
    }
    return window;
  };
}

absl::Status InferMelWeights(const OpView& op, Type& out) {
  GRAFT_ASSIGN(const Dim bands, LengthOf(op, 0));
  GRAFT_ASSIGN(const Dim length, LengthOf(op, 1));
  out.dtype = DTypeArg(op, "output_datatype", DType::kF32);
  out.shape = Dims{FloorDiv(length, 2) + 1, bands};
  return absl::OkStatus();
}

}  // namespace

void DefineSignal(Registry& registry) {
  Define(registry, "DFT", InferDft, Dft);
  Define(registry, "STFT", InferStft, Stft);
  Define(registry, "HannWindow", InferWindow, CosineWindow(0.5, 0.5, 0));
  Define(registry, "HammingWindow", InferWindow, CosineWindow(25.0 / 46, 21.0 / 46, 0));
  Define(registry, "BlackmanWindow", InferWindow, CosineWindow(0.42, 0.5, 0.08));
  Define(registry, "MelWeightMatrix", InferMelWeights);
}

}  // namespace graft::ops
