// What is evaluated to compare two graphs, though it must not be folded.
#include <gtest/gtest.h>

#include "tests/runtime/evaluate.h"
#include "tools/compare/evaluate.h"
#include "tools/compare/tensor_difference.h"

namespace graft::testing {
namespace {

Evaluation Compared(std::string_view body) {
  Graph graph = GraphOf("", body);
  return Must(graft::Evaluate(graph, {}));
}

void ExpectComparedResults(std::initializer_list<std::pair<const char*, const char*>> cases) {
  for (const auto& [body, wanted] : cases) {
    const Evaluation got = Compared(body);
    ASSERT_TRUE(got.gaps.empty()) << body << ": " << got.gaps.begin()->second.reason;
    EXPECT_TRUE(Close(*got.outputs[0], Must(Evaluate(wanted))[0]))
        << body << " gives " << ToNested(*got.outputs[0]).ToString();
  }
}

// clang-format off
TEST(Sequences, AreEvaluated) {
  ExpectComparedResults({
      {"SequenceAt(SplitToSequence(i32[5](1, 2, 3, 4, 5), i64[](2)), i64[](-1))", "i32[1](5)"},
      {"SequenceAt(SplitToSequence(i32[2, 2](1, 2, 3, 4), axis: 1, keepdims: 0), i64[](1))", "i32[2](2, 4)"},
      {"SequenceLength(SplitToSequence(i32[3](1, 2, 3), i64[3](1, 0, 2)))", "i64[](3)"},
      {"ConcatFromSequence(SequenceInsert(SequenceConstruct(i32[1](1), i32[1](3)), i32[1](2), i64[](-1)), axis: 0)", "i32[3](1, 2, 3)"},
      {"ConcatFromSequence(SequenceErase(SplitToSequence(i32[3](1, 2, 3))), axis: 0, new_axis: 1)", "i32[2, 1](1, 2)"},
      {R"(s = SequenceMap(SplitToSequence(i32[2](1, 2)), i32[](10), body: graph (a, b) { return Add(a, b) })
          return ConcatFromSequence(Identity(s), axis: 0))", "i32[2](11, 12)"},
      {R"(s = Loop(i64[](3), none, SequenceEmpty(dtype: I64), body: graph (i, go, list) { return go, SequenceInsert(list, i) })
          return ConcatFromSequence(s, axis: 0, new_axis: 1))", "i64[3](0, 1, 2)"},
      {"OptionalGetElement(Optional(i32[](7)))", "i32[](7)"},
      {"OptionalHasElement(Optional())", "bool[](false)"},
  });
}

TEST(Sequences, AreComparedItemByItem) {
  const auto parts = [](const char* tensor) { return *Compared(Cat("SplitToSequence(", tensor, ')')).outputs[0]; };
  EXPECT_EQ(TensorDifference(parts("f32[2](1, 2)"), parts("f32[2](1, 2.000001)"), {}), std::nullopt);
  EXPECT_EQ(TensorDifference(parts("f32[2](1, 2)"), parts("f32[2](1, 3)"), {}), "differs in item 1, which has 3 instead of 2 at element 0");
  EXPECT_EQ(TensorDifference(parts("f32[2](1, 2)"), parts("f32[1](1)"), {}), "has 1 item instead of 2");
}

TEST(Signals, AreEvaluated) {
  ExpectComparedResults({
      {"DFT(f32[1, 4, 1](1, 2, 3, 4), onesided: 1)", "f32[1, 3, 2](10, 0, -2, 2, -2, 0)"},
      {"DFT(DFT(f32[1, 3, 1](1, 2, 4)), inverse: 1)", "f32[1, 3, 2](1, 0, 2, 0, 4, 0)"},
      {"DFT(f32[1, 1, 1](3), i64[](2))", "f32[1, 2, 2](3, 0, 3, 0)"},
      {"STFT(f32[1, 4, 1](1, 2, 3, 5), i64[](2), f32[2](1, 2))", "f32[1, 2, 2, 2](5, 0, -3, 0, 13, 0, -7, 0)"},
      {"HannWindow(i64[](4))", "f32[4](0, 0.5, 1, 0.5)"},
  });
}

TEST(Comparing, GoesOnWhereFoldingMustNot) {
  for (const char* body : {"SequenceConstruct(f32[](1))", "Optional(f32[](1))", "DFT(f32[1, 2, 1](1, 2))",
                           "Cast(f32[](-inf), to: I64)", "Softmax(f32[2](-inf, -inf))"}) {
    Graph graph = GraphOf("", body);
    Facts facts(graph);
    EXPECT_FALSE(FoldNode(facts, graph.value(graph.Outputs(Graph::kMain)[0]).producer, INT64_MAX).ok()) << body;
    EXPECT_TRUE(Compared(body).outputs[0].has_value()) << body;
  }
}
// clang-format on

}  // namespace
}  // namespace graft::testing
