// A pipeline within a phase is taken back only if it has changed nothing at all.
#include <gmock/gmock.h>

#include "tests/support/support.h"

namespace graft::testing {
namespace {

// How many rewrites stand after `phases` have run as a pipeline within a phase.
int64_t Kept(std::string_view rules, std::string_view phases, std::string_view graph_text) {
  const auto program = ProgramFrom(Cat("target onnx ", rules, " pipeline inner { ", phases,
                                       " } pipeline default { phase inner }"));
  Graph graph = GraphFrom(graph_text, program);
  return Must(RewriteWith(*program, graph)).rewrites;
}

TEST(Nested, AChangeAnywhereInAConstantCounts) {
  for (const int place : {0, 1500, 2999}) {
    std::vector<int> terms(3000, 1);
    terms[place] = -1;
    EXPECT_EQ(
        Kept("rule clamp { Add(x, const c) where min(c) < 0 => Add(x, max(c, 0)) }", "phase clamp",
             Cat("graph (x: f32[1]) { y = Add(x, f32[3000](", Join(terms), ")) return y }")),
        1);
  }
}

TEST(Nested, AChangeInATensorParameterCounts) {
  EXPECT_EQ(
      Kept("rule r { ConstantOfShape(s, value: v) where all(v == 1) "
           "=> ConstantOfShape(s, value: cast([2], F32)) }",
           "phase r", "graph (s: i64[2]) { y = ConstantOfShape(s, value: f32[1](1)) return y }"),
      1);
}

TEST(Nested, AChangeInAStringConstantCounts) {
  EXPECT_EQ(Kept("rule r { Concat(const a, x, const b, axis: 0) => Concat(b, x, b, axis: 0) }",
                 "phase r", R"(graph (x: string[1]) {
                   y = Concat(string[1]("a"), x, string[1]("b"), axis: 0) return y })"),
            1);
}

TEST(Nested, MergedConstantsCount) {
  EXPECT_EQ(Kept("", "phase merge_equal_constants",
                 "graph (x: f32[2]) { y = Mul(Add(x, f32[2](1, 2)), f32[2](1, 2)) return y }"),
            1);
}

TEST(Nested, PhasesThatUndoEachOtherDoNot) {
  EXPECT_EQ(Kept("rule there { Add(x, const c) => Sub(x, -c) } "
                 "rule back { Sub(x, const c) => Add(-c, x) }",
                 "phase there phase back",
                 "graph (x: f32[1]) { y = Exp(Add(x, f32[3000](random))) return y }"),
            0);
}

}  // namespace
}  // namespace graft::testing
