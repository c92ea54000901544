// What `test` blocks cannot see of the passes: stored constants, functions, and taking back.
#include <gmock/gmock.h>

#include "engine/text.h"
#include "tests/support/folder.h"

namespace graft::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Passes : public ::testing::Test {
 protected:
  // What `apply` prints, and then the model that it wrote. A second run must change nothing.
  std::string Applied(const std::string& pass, std::string_view graph) {
    folder_.Write("in.graph", Cat("target onnx ", graph));
    const RunResult run = folder_.Run({"apply", "in.graph", "-o", "out.onnx", "--only", pass});
    EXPECT_EQ(run.exit, 0) << run.err;
    EXPECT_THAT(folder_.Run({"apply", "out.onnx", "-o", "again.onnx", "--only", pass}).out,
                HasSubstr(" 0 rewrites"));
    return run.out + folder_.Run({"show", "out.onnx"}).out;
  }

  Folder folder_;
};

TEST_F(Passes, EqualConstantsMergeWithThoseOfEnclosingGraphs) {
  EXPECT_THAT(Applied("merge_equal_constants", R"(graph (x: f32[16], c: bool[]) {
    w = f32[16](random 1)
    t = Mul(Add(x, w), f32[16](random 1))
    y = If(c,
      then_branch: graph () { a = Add(Sub(t, f32[16](random 1)), f32[16](random 2)) return a },
      else_branch: graph () { b = Div(t, f32[16](random 2)) return b })
    return y
  })"),
              AllOf(HasSubstr(" 2 rewrites"), HasSubstr("Sub(t, w)")));
}

TEST_F(Passes, ConstantsThatDifferOrAreOutputsStayApart) {
  EXPECT_THAT(Applied("merge_equal_constants", R"(graph (x: f32[1], n: i32[1]) {
    zero = f32[1](0)
    y = Sum(x, f32[1](0), f32[1](-0.0), f32[](0))
    m = Add(n, i32[1](0))
    return y, m, zero
  })"),
              HasSubstr(" 0 rewrites"));
}

TEST_F(Passes, ConstantsThatAreWrittenAsAttributesAreLeftAlone) {
  EXPECT_THAT(Applied("merge_equal_constants", R"(graph (x: f32[2]) opset 11 {
    y = Unsqueeze(Unsqueeze(x, axes: [0]), axes: [0])
    return y
  })"),
              HasSubstr(" 0 rewrites"));
}

TEST_F(Passes, NestedCallsAreInlinedAndTheirFunctionsDropped) {
  EXPECT_THAT(
      Applied("inline_functions", R"(graph (x: f32[2]) opset 17, "my" 1 {
    y: f32[2] = "my"."Outer"("my"."Inner"(x))
    return y
  }
  function "my"."Outer" (a) opset 17, "my" 1 { b = Exp("my"."Inner"(a)) return b }
  function "my"."Inner" (a) opset 17 { b = Add(a, f32[](1)) return b })"),
      AllOf(HasSubstr("-> 3 nodes"), HasSubstr("y: f32[2] = Exp("), Not(HasSubstr("\"my\"."))));
}

TEST_F(Passes, FunctionsOfAnotherOpsetAndRecursiveOnesStay) {
  EXPECT_THAT(Applied("inline_functions", R"(graph (x: f32[2, 2, 2]) opset 17, "my" 1 {
    y: f32[2, 2, 2] = "my"."Old"("my"."Endless"(x))
    return y
  }
  function "my"."Old" (a) opset 11 { b = Softmax(a) return b }
  function "my"."Endless" (a) opset 17, "my" 1 { b = "my"."Endless"(a) return b })"),
              HasSubstr(" 0 rewrites"));
}

TEST_F(Passes, InliningThatIsTakenBackLeavesNoTrace) {
  folder_.Write("in.graph", R"(target onnx graph (x: f32[2], n: i64[]) {
    y = If(bool[](true),
      then_branch: graph () {
        t = Loop(n, bool[](true), x, body: graph (i: i64[], go: bool[], sum: f32[2]) {
          next = Add(sum, f32[2](1, 2))
          return go, next
        })
        return t
      },
      else_branch: graph () { t = Neg(x) return t })
    return y
  })");
  folder_.Write("my.graft", R"(target onnx
    pipeline default { phase inline_known_branches keep if fewer Transpose }
    pipeline again { phase default phase inline_known_branches })");
  const auto written = [&](const std::string& pipeline) {
    const RunResult run = folder_.Run(
        {"apply", "in.graph", "-o", "out.onnx", "--rules", "my.graft", "--pipeline", pipeline});
    EXPECT_EQ(run.exit, 0) << run.err;
    return folder_.Read("out.onnx");
  };
  EXPECT_EQ(written("default"), written("none"));
  written("again");
  EXPECT_THAT(folder_.Run({"show", "out.onnx"}).out,
              AllOf(HasSubstr("Loop("), Not(HasSubstr("If("))));
}

}  // namespace
}  // namespace graft::testing
