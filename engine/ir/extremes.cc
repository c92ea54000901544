#include "engine/ir/extremes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>

#include "engine/base/vectorized.h"
#include "engine/ir/pieces.h"
#include "engine/ir/recipe.h"

namespace graft {
namespace {

void Include(Extremes& all, const Extremes& some) {
  all.least = std::min(all.least, some.least);
  if (std::isnan(some.largest) || some.largest > all.largest) all.largest = some.largest;
  all.has_zero |= some.has_zero;
}

// Without their signs, floats are in the order of their bits, and NaN comes last.
template <typename Float, typename Bits>
Extremes OfFloats(std::string_view bytes) {
  constexpr Bits kNoSign = std::numeric_limits<Bits>::max();
  const Bits infinity = std::bit_cast<Bits>(std::numeric_limits<Float>::infinity());
  std::array<Bits, kLanes> largest = {};
  std::array<Bits, kLanes> least;
  least.fill(infinity);
  std::array<Bits, kLanes> zeros = {};
  const auto include = [&](int64_t lane, Bits bits) {
    const Bits size = bits & kNoSign;
    largest[lane] = std::max(largest[lane], size);
    least[lane] = std::min(least[lane], size == 0 ? kNoSign : size);
    zeros[lane] |= static_cast<Bits>(size == 0);
  };
  const Elements<Bits> elements = {bytes.data()};
  const auto count = static_cast<int64_t>(bytes.size() / sizeof(Bits));
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    for (int64_t lane = 0; lane < kLanes; ++lane) include(lane, elements[i + lane]);
  }
  for (; i < count; ++i) include(0, elements[i]);
  return {std::bit_cast<Float>(std::ranges::min(least)),
          std::bit_cast<Float>(std::ranges::max(largest)), std::ranges::max(zeros) != 0};
}

Extremes OfPiece(const Tensor& piece) {
  const std::string_view bytes = piece.bytes();
  if (piece.dtype() == DType::kF32)
    return Vectorized([bytes] { return OfFloats<float, int32_t>(bytes); });
  if (piece.dtype() == DType::kF64)
    return Vectorized([bytes] { return OfFloats<double, int64_t>(bytes); });
  Extremes all;
  for (int64_t i = 0; i < piece.size(); ++i) {
    const double size = std::abs(piece.GetDouble(i));
    Include(all, {size > 0 ? size : INFINITY, size, size == 0});
  }
  return all;
}

}  // namespace

Extremes Measure(const Tensor& tensor) {
  if (tensor.size() <= kPieceElements && !tensor.is_deferred()) return OfPiece(tensor);
  Extremes all;
  std::mutex mutex;
  InParallel(tensor.size(), [&](int64_t first, int64_t end) {
    Extremes some;
    std::string scratch;
    for (; first < end; first += kPieceElements)
      Include(some, OfPiece(Piece(tensor, first, std::min(kPieceElements, end - first), scratch)));
    const std::scoped_lock lock(mutex);
    Include(all, some);
  });
  return all;
}

Extremes BoundsOf(const Tensor& tensor) {
  const std::shared_ptr<const Recipe> recipe = tensor.recipe();
  return recipe != nullptr ? recipe->Bounds() : tensor.extremes();
}

bool LiesWithin(const Tensor& tensor, double least, double largest) {
  const auto within = [&](const Extremes& e) { return e.least >= least && e.largest <= largest; };
  return within(BoundsOf(tensor)) || (tensor.is_deferred() && within(tensor.extremes()));
}

}  // namespace graft
