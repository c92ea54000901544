// What may be concluded about sizes: from bounds, from assumptions, and from the graph itself.
#include <random>

#include <gmock/gmock.h>

#include "driver/assumptions.h"
#include "engine/analysis/facts.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::HasSubstr;
using Texts = std::vector<std::string>;

// The types of a graph's outputs in a run with these assumptions, or the error.
std::string TypesIn(std::string_view text, const Texts& assumed = {}) {
  Graph graph = GraphFrom(text);
  const absl::StatusOr<Assumptions> parsed = ParseAssumptions(graph, assumed);
  if (!parsed.ok()) return std::string(parsed.status().message());
  Facts facts(graph, *parsed);
  return Join(graph.Outputs(Graph::kMain), " ",
              [&](ValueId value) { return facts.TypeOf(value).ToString(); });
}

TEST(Bounds, DecideOnlyWhatHoldsForEverySize) {
  std::mt19937 random(1);
  const auto between = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  int decided = 0;
  for (int round = 0; round < 1500; ++round) {
    const Dim::Bounds of_a = {between(0, 2), between(3, 5)};
    const Dim a = Dim::Symbol("a").Within(of_a);
    const int64_t least_b = between(0, 2);
    const Dim b = Dim::Symbol("b").Within({.least = least_b});
    std::vector<int> k(6);
    for (int& each : k) each = between(-3, 3);
    const auto formula = [&k](const Dim& x, const Dim& y) {
      return x * k[0] + y * k[1] + x * y * k[2] + Min(x, y + 1) * k[3] + FloorDiv(x + y, 2) * k[4] +
             k[5];
    };
    const std::optional<bool> negative = Less(formula(a, b), 0);
    decided += negative.has_value();
    for (int64_t x = of_a.least; negative && x <= of_a.most; ++x) {
      for (const int64_t more : {0, 1, 2, 3, 7, 1000})
        ASSERT_EQ(formula(x, least_b + more).number() < 0, *negative) << formula(a, b).ToString();
    }
  }
  EXPECT_GT(decided, 300);
}

constexpr const char* kDecoder = R"(
  graph (ids: f32[batch, seq], cache: f32[batch, past], mask: f32[?, total]) {
    return ids, cache, mask, Slice(ids, [0], [512], [1])
  })";

TEST(Assumptions, AreNoneByDefault) {
  EXPECT_EQ(TypesIn(kDecoder),
            "f32[batch, seq] f32[batch#2, past] f32[mask[0], total] f32[batch, min(512, seq)]");
}

TEST(Assumptions, RelateSizes) {
  EXPECT_THAT(TypesIn(kDecoder, {"names"}), HasSubstr("f32[batch, past]"));
  EXPECT_THAT(TypesIn(kDecoder, {"total == past + seq", "mask[0] == batch"}),
              HasSubstr("f32[batch, past] f32[batch, past + seq]"));
  EXPECT_THAT(TypesIn(kDecoder, {"seq <= 512"}), ::testing::EndsWith(" f32[batch, seq]"));
  EXPECT_THAT(TypesIn(kDecoder, {"seq > 600"}), ::testing::EndsWith(" f32[batch, 512]"));
  EXPECT_THAT(TypesIn(kDecoder, {"past % 8 == 0"}), HasSubstr("8*(past/8)"));
  EXPECT_THAT(TypesIn(kDecoder, {"total >= 600", "total == seq"}), ::testing::EndsWith(" 512]"));
}

TEST(Assumptions, BoundEachDimensionOfANameWithoutJoiningThem) {
  EXPECT_THAT(TypesIn(kDecoder, {"batch >= 1"}), HasSubstr("f32[batch#2, past]"));
  EXPECT_THAT(TypesIn(kDecoder, {"batch >= 1", "batch < 2"}),
              HasSubstr("f32[1, seq] f32[1, past]"));
}

TEST(Assumptions, TakeNamesAsExportersWriteThem) {
  EXPECT_EQ(TypesIn("graph (x: f32[past, `past + 1`]) { return x }", {"past + 1 == 2 * past"}),
            "f32[past, 2*past]");
}

TEST(Assumptions, AreRefusedWithTheirCause) {
  EXPECT_THAT(TypesIn(kDecoder, {"sqe >= 1"}), HasSubstr("did you mean `seq`"));
  EXPECT_THAT(TypesIn(kDecoder, {"ids > 0"}), HasSubstr("is an input, not a size"));
  EXPECT_THAT(TypesIn(kDecoder, {"seq >= 4", "seq < 2"}), HasSubstr("'seq < 2': no size meets it"));
  EXPECT_THAT(TypesIn(kDecoder, {"seq * past == 12"}), HasSubstr("cannot solve"));
  EXPECT_THAT(TypesIn(kDecoder, {"1 <= seq <= 9"}), HasSubstr("is left over"));
  EXPECT_THAT(TypesIn(kDecoder, {"1 < 2"}), HasSubstr("names no size"));
  EXPECT_THAT(TypesIn(kDecoder, {""}), HasSubstr("write it as"));
}

TEST(Assumptions, CanTrustWhatTheFileDeclares) {
  const char* graph = R"(graph (x: f32[n]) { y: f32[n, 2] = "com.example"."Op"(x) return y })";
  EXPECT_EQ(TypesIn(graph, {"names"}), "f32");
  EXPECT_EQ(TypesIn(graph, {"declared"}), "f32[n, 2]");
  EXPECT_EQ(TypesIn(graph, {"declared", "n == 3"}), "f32[3, 2]");
}

TEST(EqualSizes, AreLearnedFromNodesThatAlwaysRun) {
  EXPECT_EQ(TypesIn("graph (a: f32[2, k], b: f32[j, 3]) { return b, MatMul(a, b) }"),
            "f32[k, 3] f32[2, 3]");
  EXPECT_EQ(TypesIn("graph (a: f32[n, 1], b: f32[n, 2]) { return b, Concat(a, b, axis: 1) }"),
            "f32[n, 2] f32[n, 3]");
  EXPECT_EQ(TypesIn(R"(graph (a: f32[2, k], b: f32[j, 3]) { return b, "local"."f"(a, b) }
                       function "local"."f" (p, q) { return MatMul(p, q) })"),
            "f32[k, 3] f32[2, 3]");
}

TEST(EqualSizes, AreNotLearnedFromBranchesDeadNodesOrBroadcasts) {
  for (
      const char* body :
      {"dead = MatMul(a, b) return b", "return b, Add(Transpose(a), Slice(b, [0], [1], [1]))",
       R"(y = If(c, then_branch: graph () { return MatMul(a, b) }, else_branch: graph () { return a })
           return b, y)"}) {
    EXPECT_THAT(TypesIn(Cat("graph (a: f32[2, k], b: f32[j, 3], c: bool[]) { ", body, " }")),
                ::testing::StartsWith("f32[j, 3]"));
  }
}

}  // namespace
}  // namespace graft::testing
