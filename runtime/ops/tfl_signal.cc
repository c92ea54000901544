// The spectrum that TFLite's audio models start with.
#include "runtime/ops/fourier.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/ops/tfl_families.h"

namespace graft::ops {
namespace {

// By the definition, first along the rows and then down the columns.
absl::StatusOr<Tensor> Rfft2d(const OpView& op, const Result& result) {
  GRAFT_TRY(CheckMinRank(op, 0, 2));
  const Shape lengths = IntsArg(op, "fft_length");
  if (lengths.size() != 2 || lengths[1] < 1) return Invalid("`fft_length` must be two sizes");
  const int64_t rows = In(op, 0).shape().end()[-2];
  const int64_t columns = In(op, 0).shape().back();
  const int64_t kept = result.shape.back();
  const int64_t planes = result.size() / lengths[0] / kept;
  GRAFT_TRY(SpendSteps(op, {planes, rows, kept, columns + lengths[0]}));
  GRAFT_TRY(SpendScratch(op, {2, rows + 2, kept + lengths[0]}));
  GRAFT_ASSIGN(const Reals samples, Widen(op, In(op, 0)));
  const std::vector<Complex> down = Turns(lengths[0]);
  const std::vector<Complex> along = Turns(lengths[1]);

  Tensor spectrum = result.Zeros();
  auto* out = spectrum.mutable_data<std::complex<float>>();
  std::vector<Complex> of_rows(rows * kept);
  for (int64_t plane = 0; plane < planes; ++plane) {
    for (int64_t i = 0; i < rows * kept; ++i) {
      const double* row = samples.data() + (plane * rows + i / kept) * columns;
      of_rows[i] = Frequency(row, columns, 1, i % kept, along);
    }
    for (int64_t i = 0; rows > 0 && i < lengths[0] * kept; ++i)
      *out++ = std::complex<float>(Frequency(&of_rows[i % kept], rows, kept, i / kept, down));
  }
  return spectrum;
}

Kernel PartOfComplex(double (*part)(Complex)) {
  return [part](const OpView& op, const Result& result) -> absl::StatusOr<Tensor> {
    const Tensor& input = In(op, 0);
    if (input.dtype() != DType::kC64) return Unsupported("the operand is not C64");
    Tensor parts = result.Zeros();
    const Elements<float> floats = input.elements<float>();
    for (int64_t i = 0; i < parts.size(); ++i)
      parts.SetDouble(i, part({floats[2 * i], floats[2 * i + 1]}));
    return parts;
  };
}

}  // namespace

void DefineTflSignal(Registry& registry) {
  Define(registry, "tfl.Rfft2d", nullptr, Rfft2d);
  Define(registry, "tfl.Real", nullptr, PartOfComplex([](Complex z) { return z.real(); }));
  Define(registry, "tfl.Imag", nullptr, PartOfComplex([](Complex z) { return z.imag(); }));
  Define(registry, "tfl.ComplexAbs", nullptr, PartOfComplex([](Complex z) { return std::abs(z); }));
}

}  // namespace graft::ops
