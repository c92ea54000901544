// StridedSlice, of TensorFlow and TFLite. Each comment gives the slice in Python.
#include <gmock/gmock.h>

#include "dsl/graph/literal_printer.h"
#include "engine/analysis/facts.h"
#include "engine/eval/evaluator.h"
#include "tests/support/support.h"

namespace graft {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view kTable = "i32[2, 3](1, 2, 3, 4, 5, 6)";

Graph Sliced(std::string_view target, std::string_view data, std::string_view args) {
  return testing::GraphFrom(Cat("target ", target, " graph (x: f32[n, 8, 3]) { y = StridedSlice(",
                                data, ", ", args, ") return y }"));
}

// The result as text, or why there is none.
std::string Folded(std::string_view args, std::string_view data = kTable,
                   std::string_view target = "tf") {
  Graph graph = Sliced(target, data, args);
  Facts facts(graph);
  const auto results = FoldNode(facts, graph.region(Graph::kMain).nodes.back(), INT64_MAX);
  return results.ok() ? PrintTensor((*results)[0], std::nullopt, false)
                      : std::string(results.status().message());
}

Type Inferred(std::string_view data, std::string_view args) {
  Graph graph = Sliced("tf", data, args);
  return Facts(graph).TypeOf(graph.Outputs(Graph::kMain)[0]);
}

TEST(StridedSlice, ClampsBoundsInBothDirections) {
  EXPECT_EQ(Folded("[-9, 1], [9, 9], [1, 1]"), "i32[2, 2](2, 3, 5, 6)");
  EXPECT_EQ(Folded("[9, -1], [-9, -9], [-1, -2]"), "i32[2, 2](6, 4, 3, 1)");
}

TEST(StridedSlice, MayBeEmpty) {
  EXPECT_EQ(Folded("[1], [0], [1]"), "i32[0, 3]()");
  EXPECT_EQ(Folded("[-3], [-9], [-1]"), "i32[0, 3]()");
  EXPECT_EQ(Folded("[1], [2147483647], [-1]"), "i32[0, 3]()");
}

TEST(StridedSlice, ObeysTheMasks) {
  // [::-1, :2]
  EXPECT_EQ(Folded("[0, 2], [0, 2], [-1, 1], begin_mask: 3, end_mask: 1"), "i32[2, 2](4, 5, 1, 2)");
  // [None, ..., -2]
  EXPECT_EQ(Folded("[0, 0, -2], [0, 0, 0], [1, 1, 1], new_axis_mask: 1, ellipsis_mask: 2, "
                   "shrink_axis_mask: 4"),
            "i32[1, 2](2, 5)");
  // [1, 0]
  EXPECT_EQ(Folded("[1, 0], [0, 0], [1, 1], shrink_axis_mask: 3"), "i32[](4)");
}

TEST(StridedSlice, TakesAnyElementTypeAndRank) {
  EXPECT_EQ(Folded("[2], [0], [-1]", R"(string[3]("a", "b", "c"))"), R"(string[2]("c", "b"))");
  EXPECT_EQ(Folded("[0], [0], [1], new_axis_mask: 1", "f32[](2)"), "f32[1](2)");
  EXPECT_EQ(Folded("[0, 1], [0, 2], [1, 1], ellipsis_mask: 1", "u8[1, 1, 1, 1, 1, 1, 1, 2](7, 9)"),
            "u8[1, 1, 1, 1, 1, 1, 1, 1](9)");
}

TEST(StridedSlice, RefusesWhatTensorFlowDoes) {
  EXPECT_THAT(Folded("[0], [1], [0]"), HasSubstr("cannot be 0"));
  EXPECT_THAT(Folded("[2], [3], [1], shrink_axis_mask: 1"), HasSubstr("outside axis 0"));
  EXPECT_THAT(Folded("[0, 0], [0, 0], [1, 1], ellipsis_mask: 3"), HasSubstr("one ellipsis"));
  EXPECT_THAT(Folded("[0, 0, 0], [1, 1, 1], [1, 1, 1]"), HasSubstr("more indices"));
}

TEST(StridedSlice, ReadsTheEndAsALengthWithOffset) {
  EXPECT_EQ(Folded("[1, 1], [1, 2], [1, 1], offset: true", kTable, "tfl"), "i32[1, 2](5, 6)");
}

TEST(StridedSlice, LeavesWhatTfLiteReadsDifferently) {
  for (const char* args : {"[1], [1], [1], offset: true", "[1, 1], [1, 9], [1, 1], offset: true",
                           "[1], [2], [1], begin_mask: 1, shrink_axis_mask: 1",
                           "[0, 0, 0], [0, 1, 1], [1, 1, 1], ellipsis_mask: 1"}) {
    EXPECT_THAT(Folded(args, kTable, "tfl"), HasSubstr("runtimes disagree")) << args;
  }
}

TEST(StridedSlice, KeepsSymbolicDimensions) {
  // x[:, 1::2, 0]
  EXPECT_EQ(
      Inferred("x", "[0, 1, 0], [0, 0, 0], [1, 2, 1], end_mask: 3, shrink_axis_mask: 4").ToString(),
      "f32[n, 4]");
  // x.shape[0]
  EXPECT_EQ(Inferred("Shape(x, out_type: I64)", "[0], [1], [1], shrink_axis_mask: 1").elements,
            Dims{Dim::Symbol("n")});
}

}  // namespace
}  // namespace graft
