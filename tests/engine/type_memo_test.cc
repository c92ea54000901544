// A node gets the type of an earlier one only if no type hook could tell the two apart.
#include <gmock/gmock.h>

#include "engine/analysis/facts.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

// Returns the types of these values, which stand in one graph that is large enough for a memo.
std::vector<std::string> TypesOf(const std::vector<std::string>& values) {
  std::string text = "graph (x: f32[2, 6], wide: f32[3, 6], whole: i32[2, 6], n: i64[2]) {\n";
  std::vector<std::string> names;
  for (const std::string& value : values)
    Append(text, names.emplace_back(Cat('v', names.size())), " = ", value, '\n');
  while (names.size() < 64) Append(text, names.emplace_back(Cat('v', names.size())), " = Sin(x)\n");
  Graph graph = GraphFrom(Cat(text, "return ", Join(names), " }"));
  Facts facts(graph);
  std::vector<std::string> types;
  for (const ValueId output : graph.operands(graph.region(Graph::kMain).exit)) {
    if (types.size() < values.size()) types.push_back(facts.TypeOf(output).ToString());
  }
  return types;
}

using ::testing::ElementsAre;

TEST(TypeMemo, TellsOperandsApart) {
  EXPECT_THAT(TypesOf({"Neg(x)", "Neg(wide)", "Neg(whole)", "Neg(x)"}),
              ElementsAre("f32[2, 6]", "f32[3, 6]", "i32[2, 6]", "f32[2, 6]"));
}

TEST(TypeMemo, TellsParametersApart) {
  EXPECT_THAT(
      TypesOf({"Transpose(x, perm: [0, 1])", "Transpose(x, perm: [1, 0])", "Concat(x, x, axis: 0)",
               "Concat(x, x, axis: 1)", "Concat(x, axis: 1)", "Cast(x, to: I8)", "Cast(x, to: I64)",
               R"(Einsum(x, equation: "ab->a"))", R"(Einsum(x, equation: "ab->b"))"}),
      ElementsAre("f32[2, 6]", "f32[6, 2]", "f32[4, 6]", "f32[2, 12]", "f32[2, 6]", "i8[2, 6]",
                  "i64[2, 6]", "f32[2]", "f32[6]"));
}

TEST(TypeMemo, TellsConstantsApartByAllThatIsRead) {
  const std::string ones = "1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1";
  EXPECT_THAT(TypesOf({"Reshape(x, shape: [3, 4])", "Reshape(x, shape: [4, 3])",
                       "Resize(x, scales: [1.0, 2.0])", "Resize(x, scales: [2.0, 1.0])",
                       Cat("Reshape(x, shape: [", ones, ", 3, 4])"),
                       Cat("Reshape(x, shape: [", ones, ", 4, 3])")}),
              ElementsAre("f32[3, 4]", "f32[4, 3]", "f32[2, 12]", "f32[4, 6]",
                          Cat("f32[", ones, ", 3, 4]"), Cat("f32[", ones, ", 4, 3]")));
}

TEST(TypeMemo, LeavesEachNodeItsOwnOpenSizes) {
  EXPECT_THAT(
      TypesOf({"NonZero(x)", "NonZero(x)", "Reshape(x, n)", "Reshape(x, n)"}),
      ElementsAre("i64[2, v0[1]]", "i64[2, v1[1]]", "f32[v2[0], v2[1]]", "f32[v3[0], v3[1]]"));
}

}  // namespace
}  // namespace graft::testing
