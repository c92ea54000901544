#include "tools/draw/picture.h"

#include <gmock/gmock.h>

#include "tests/support/support.h"
#include "tools/describe/find_node.h"

namespace graft::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kChain = R"(graph (x: f32[2, 3]) {
  a = Relu(x) @ "/block/first"
  b = Transpose(a, perm: [1, 0])
  c = Mul(b, f32[2](2, 3))
  y = Sin(Exp(c))
  return y
})";

std::string Failure(const Graph& graph, std::string_view name) {
  return std::string(FindNode(graph, name).status().message());
}

TEST(FindNode, TakesAnyNameThatShowPrints) {
  const Graph graph = GraphFrom(kChain);
  EXPECT_EQ(graph.op(Must(FindNode(graph, "/block/first"))).name, "Relu");
  EXPECT_EQ(graph.op(Must(FindNode(graph, "a"))).name, "Relu");
  EXPECT_EQ(graph.op(Must(FindNode(graph, "exp_1"))).name, "Exp");
}

TEST(FindNode, SaysWhatMayHaveBeenMeant) {
  const Graph graph = GraphFrom(kChain);
  EXPECT_THAT(Failure(graph, "/block/frist"), HasSubstr("did you mean `/block/first`?"));
  EXPECT_THAT(Failure(graph, "first"), HasSubstr("did you mean `/block/first`?"));
  EXPECT_THAT(Failure(graph, "x"), HasSubstr("an input, used by Relu"));
  EXPECT_THAT(Failure(graph, "Mul"), HasSubstr("an operator, whose first node is `c`"));
}

TEST(Picture, StopsAtItsRadius) {
  Graph graph = GraphFrom(kChain);
  const std::string dot =
      DrawPicture(graph, {.nodes = {{Must(FindNode(graph, "c")), Highlight::kFailing, "why"}}});
  EXPECT_THAT(dot, AllOf(HasSubstr("<b>Transpose</b>"), HasSubstr("<b>Exp</b>"),
                         HasSubstr("failing: why"), HasSubstr("from Relu"), HasSubstr("to Sin"),
                         HasSubstr("f32[3, 2"), Not(HasSubstr("<b>Relu</b>"))));
}

TEST(Picture, DrawsErasedNodesBesideNewOnes) {
  const auto program = ProgramFrom("target onnx rule r { Mul(x, const c) => Add(x, c * 2) }");
  Graph graph = GraphFrom(kChain, program);
  const NodeId old = Must(FindNode(graph, "c"));
  Must(RewriteWith(*program, graph));
  const std::string dot = DrawPicture(
      graph, {.nodes = {{old, Highlight::kRemoved}, {Must(FindNode(graph, "c")), Highlight::kNew}},
              .former_uses = {{graph.output(old, 0), Must(FindNode(graph, "exp_1"))}}});
  EXPECT_THAT(dot, AllOf(ContainsRegex("<b>Mul</b>[^\n]*removed"),
                         ContainsRegex("<b>Add</b>[^\n]*\\(4, 6\\)[^\n]*new"),
                         ContainsRegex("n1 -> n2 [^\n]*dashed")));
}

TEST(Picture, OddNamesStayText) {
  Graph graph =
      GraphFrom(R"(graph (x: f32[2]) { y = Relu(x) @ "<b>\"&lt;\\N\n\xff\xc3\xa9" return y })");
  EXPECT_THAT(DrawPicture(graph, {.whole = true}),
              HasSubstr(R"(>&lt;b&gt;&quot;&amp;lt;\\N\\x0a\\xffé<)"));
}

}  // namespace
}  // namespace graft::testing
