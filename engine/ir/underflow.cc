#include "engine/ir/underflow.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

namespace graft {
namespace {

// At most one in so many of the elements that are not zero may be lost.
constexpr int64_t kElementsPerLoss = 16;

enum Fate : uint8_t { kLost = 1, kNormal = 2 };

// Whether some index along an axis has elements that are lost, and none that is normal.
bool LosesSlice(const Shape& shape, const std::vector<uint8_t>& fates) {
  const int64_t size = std::ssize(fates);
  int64_t stride = size;
  for (const int64_t length : shape) {
    stride /= length;
    std::vector<uint8_t> slices(length);
    for (int64_t i = 0; i < size; ++i) slices[i / stride % length] |= fates[i];
    if (std::ranges::find(slices, kLost) != slices.end()) return true;
  }
  return false;
}

}  // namespace

absl::Status CheckUnderflow(const Tensor& exact, const Tensor& stored) {
  const DType dtype = stored.dtype();
  if (!IsFloat(exact.dtype()) || !IsFloat(dtype) || exact.dtype() == dtype) return absl::OkStatus();
  const double smallest_normal = dtype == DType::kF16 ? 0x1p-14 : FLT_MIN;
  const double step = Epsilon(dtype);
  std::vector<uint8_t> fates(exact.size());
  int64_t nonzero = 0;
  int64_t lost = 0;
  double largest_lost = 0;
  for (int64_t i = 0; i < exact.size(); ++i) {
    const double value = exact.GetDouble(i);
    nonzero += value != 0;
    if (std::abs(value) >= smallest_normal) {
      fates[i] = kNormal;
    } else if (std::abs(stored.GetDouble(i) - value) > step * std::abs(value)) {
      fates[i] = kLost;
      ++lost;
      largest_lost = std::max(largest_lost, std::abs(value));
    }
  }
  const bool few = lost * kElementsPerLoss <= nonzero;
  // A vector, such as a bias, has no slices but its elements.
  if (lost == 0 || (few && (exact.rank() == 1 || !LosesSlice(exact.shape(), fates))))
    return absl::OkStatus();
  return Invalid(largest_lost, " underflows ", DTypeName(dtype));
}

}  // namespace graft
