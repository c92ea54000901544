#include "engine/ir/underflow.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

#include "engine/ir/extremes.h"
#include "engine/ir/pieces.h"

namespace graft {
namespace {

// At most one in so many of the elements that are not zero may be lost.
constexpr int64_t kElementsPerLoss = 16;

enum Fate : uint8_t { kKept = 0, kLost = 1, kNormal = 2 };

double SmallestNormal(DType dtype) { return dtype == DType::kF16 ? 0x1p-14 : FLT_MIN; }

// Calls visit(value, fate) for each element of `exact`, in order.
template <typename Visit>
void ForEachFate(const Tensor& exact, const Tensor& stored, Visit visit) {
  const double smallest_normal = SmallestNormal(stored.dtype());
  const double step = Epsilon(stored.dtype());
  std::string of_exact;
  std::string of_stored;
  for (int64_t first = 0; first < exact.size(); first += kPieceElements) {
    const int64_t count = std::min(kPieceElements, exact.size() - first);
    const Tensor wide = Piece(exact, first, count, of_exact);
    const Tensor narrow = Piece(stored, first, count, of_stored);
    for (int64_t i = 0; i < count; ++i) {
      const double value = wide.GetDouble(i);
      visit(value, std::abs(value) >= smallest_normal                               ? kNormal
                   : std::abs(narrow.GetDouble(i) - value) > step * std::abs(value) ? kLost
                                                                                    : kKept);
    }
  }
}

// Whether some index along an axis has elements that are lost, and none that is normal.
bool LosesSlice(const Tensor& exact, const Tensor& stored) {
  struct Axis {
    std::vector<uint8_t> slices;  // The fates that each has met.
    size_t at = 0;
  };
  std::vector<Axis> axes;  // The innermost first.
  for (int axis = exact.rank(); axis-- > 0;)
    axes.push_back({std::vector<uint8_t>(exact.shape()[axis])});
  ForEachFate(exact, stored, [&](double /*value*/, Fate fate) {
    for (Axis& axis : axes) axis.slices[axis.at] |= fate;
    for (Axis& axis : axes) {
      if (++axis.at < axis.slices.size()) break;
      axis.at = 0;
    }
  });
  return std::ranges::any_of(
      axes, [](const Axis& axis) { return std::ranges::count(axis.slices, kLost) > 0; });
}

}  // namespace

absl::Status CheckUnderflow(const Tensor& exact, const Tensor& stored) {
  const DType dtype = stored.dtype();
  if (!IsFloat(exact.dtype()) || !IsFloat(dtype) || exact.dtype() == dtype ||
      LiesWithin(exact, SmallestNormal(dtype), INFINITY))
    return absl::OkStatus();
  int64_t nonzero = 0;
  int64_t lost = 0;
  double largest_lost = 0;
  ForEachFate(exact, stored, [&](double value, Fate fate) {
    nonzero += value != 0;
    if (fate != kLost) return;
    ++lost;
    largest_lost = std::max(largest_lost, std::abs(value));
  });
  const bool few = lost * kElementsPerLoss <= nonzero;
  // A vector, such as a bias, has no slices but its elements.
  if (lost == 0 || (few && (exact.rank() == 1 || !LosesSlice(exact, stored))))
    return absl::OkStatus();
  return Invalid(largest_lost, " underflows ", DTypeName(dtype));
}

}  // namespace graft
