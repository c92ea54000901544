// What counts as a difference between two results, and how their rounding is disturbed.
#include "tools/compare/tensor_difference.h"

#include <cmath>
#include <set>

#include <gmock/gmock.h>

#include "tools/compare/disturb.h"

namespace graft::testing {
namespace {

using ::testing::ElementsAre;

Tensor Of(const std::vector<double>& elements, DType dtype = DType::kF32) {
  Tensor tensor = Tensor::Zeros(dtype, {std::ssize(elements)});
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (IsFloat(dtype)) {
      tensor.SetDouble(i, elements[i]);
    } else {
      tensor.SetInt(i, static_cast<int64_t>(elements[i]));
    }
  }
  return tensor;
}

// Returns all that many disturbances make of one element.
std::set<double> Outcomes(double x, DType dtype, Disturbance how) {
  const Tensor moved = Disturbed(Of(std::vector(500, x), dtype), how, "seed");
  std::set<double> outcomes;
  for (int64_t i = 0; i < moved.size(); ++i) outcomes.insert(moved.GetDouble(i));
  return outcomes;
}

TEST(Tolerance, NearZeroFollowsTheTensorUnlessItIsAbsolute) {
  const Tensor wanted = Of({1000, 0});
  EXPECT_EQ(TensorDifference(wanted, Of({1000, 0.0625})), std::nullopt);
  EXPECT_EQ(TensorDifference(wanted, Of({1000, 0.125})), "has 0.125 instead of 0 at element 1");
  EXPECT_EQ(TensorDifference(wanted, Of({1000, 0.0625}), {.absolute = 0.05}),
            "has 0.0625 instead of 0 at element 1");
  EXPECT_EQ(TensorDifference(wanted, Of({1000, 0.125}), {.absolute = 0.2}), std::nullopt);
}

TEST(Tolerance, WidensForHalvesUnlessItIsExact) {
  const Tensor wanted = Of({1}, DType::kF16);
  const Tensor found = Of({1 + 0x1p-8}, DType::kF16);
  EXPECT_EQ(TensorDifference(wanted, found), std::nullopt);
  EXPECT_NE(TensorDifference(wanted, found, Tolerance::Exactly(1e-4)), std::nullopt);
  EXPECT_EQ(RelativeError(wanted, found), 0x1p-9);
}

TEST(Tolerance, NeverCoversIntegersInfinitiesOrTypes) {
  const Tolerance wide = Tolerance::Exactly(100);
  EXPECT_EQ(TensorDifference(Of({5, 6}, DType::kI32), Of({6, 7}, DType::kI32), wide),
            "has 6 instead of 5 at element 0 (2 of 2 differ)");
  EXPECT_EQ(TensorDifference(Of({NAN, -0.0, INFINITY}), Of({-NAN, 0, -NAN}), wide),
            "has nan instead of inf at element 2");
  EXPECT_EQ(TensorDifference(Of({1}), Of({1, 1}), wide), "is f32[2] instead of f32[1]");
}

TEST(Disturbed, MovesEachKindOfElementAsFarAsItSays) {
  constexpr double kUnit = 0x1p-23;
  EXPECT_THAT(Outcomes(3, DType::kF32, Disturbance::kSlight), ElementsAre(3));
  EXPECT_THAT(Outcomes(1.25, DType::kF32, Disturbance::kSlight),
              ElementsAre(1.25 - kUnit, 1.25, 1.25 + kUnit));
  const std::set<double> strong = Outcomes(1, DType::kF64, Disturbance::kStrong);
  for (const double x : strong) EXPECT_NEAR(std::abs(x - 1), 3 * kUnit, kUnit);
  EXPECT_LT(*strong.begin(), 1);
  EXPECT_GT(*strong.rbegin(), 1);
  EXPECT_THAT(Outcomes(0.1, DType::kF64, Disturbance::kSignsOfZeros), ElementsAre(0.1));
  EXPECT_TRUE(std::signbit(
      Disturbed(Of({0}), Disturbance::kSignsOfZeros, [] { return -0.5; }).GetDouble(0)));
  EXPECT_THAT(Outcomes(5, DType::kI8, Disturbance::kStrong), ElementsAre(5));
  EXPECT_THAT(Outcomes(5, DType::kI8, Disturbance::kQuantizationStep), ElementsAre(4, 5, 6));
  EXPECT_THAT(Outcomes(127, DType::kI8, Disturbance::kQuantizationStep), ElementsAre(126, 127));
}

}  // namespace
}  // namespace graft::testing
