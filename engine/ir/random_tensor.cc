#include "engine/ir/random_tensor.h"

#include <cmath>
#include <random>

namespace graft {

Tensor RandomTensor(DType dtype, Shape shape, std::string_view seed, Range range) {
  // The standard fixes the output of these two, though not that of its distributions.
  const auto* bytes = reinterpret_cast<const unsigned char*>(seed.data());
  std::seed_seq sequence(bytes, bytes + seed.size());
  std::mt19937_64 bits(sequence);
  if (dtype == DType::kBool) range = {0, 2};
  if (IsUnsigned(dtype)) range.min = std::max(range.min, 0.0);
  Tensor tensor = Tensor::Zeros(dtype, std::move(shape));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double value =
        range.min + (range.max - range.min) * 0x1p-53 * static_cast<double>(bits() >> 11);
    if (IsFloat(dtype))
      tensor.SetDouble(i, value);
    else
      tensor.SetInt(i, static_cast<int64_t>(std::floor(value)));
  }
  return tensor;
}

}  // namespace graft
