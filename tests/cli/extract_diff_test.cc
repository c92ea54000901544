// `graft extract` and `graft diff`.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "engine/ir/order.h"
#include "tests/support/folder.h"
#include "tests/support/support.h"
#include "tools/diff/diff.h"
#include "tools/extract/extract.h"
#include "tools/query/match.h"

namespace graft::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr char kModel[] = R"(target onnx
graph (x: f32[batch, 2, 4], flag: bool[]) opset 17 {
  conv = Conv(Relu(x), f32[4, 2, 3](random), f32[4](1, 2, 3, 4), pads: [1, 1])
  scaled = Mul(conv, 0.5)
  gated = Mul(scaled, Sigmoid(scaled))
  left, right = Split(gated, axis: 1)
  flat = Reshape(Sub(right, left), Concat(Shape(x, end: 1), i64[1](8), axis: 0))
  y = If(flag, then_branch: graph () { t = Neg(flat) return t },
               else_branch: graph () { t = Abs(flat) return t })
  return y, conv
})";

class Extract : public ::testing::Test {
 protected:
  Extract() { folder_.Write("m.graph", kModel); }

  RunResult Run(std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {"extract", "m.graph"});
    return folder_.Run(flags);
  }

  Folder folder_;
};

TEST_F(Extract, APieceIsAModelWithTheSameWeights) {
  ASSERT_EQ(folder_.Run({"apply", "m.graph", "--pipeline", "none", "-o", "m.onnx"}).exit, 0);
  const RunResult run =
      folder_.Run({"extract", "m.onnx", "--at", "scaled", "-o", "piece.onnx", "--json"});
  ASSERT_EQ(run.exit, 0) << run.err;
  EXPECT_EQ(nlohmann::json::parse(run.out)["outputs"], nlohmann::json({"conv", "scaled"}));
  ASSERT_EQ(Run({"--at", "scaled", "-o", "piece.graph"}).exit, 0);
  EXPECT_THAT(folder_.Read("piece.graph"),
              AllOf(HasSubstr(": f32[batch, 2, 4]) opset 17"), Not(HasSubstr("Relu("))));
  EXPECT_EQ(folder_.Run({"diff", "piece.onnx", "piece.graph"}).out,
            "the same structure, of 2 nodes\n");
}

TEST_F(Extract, TakesCapturesAndComputedShapesAlong) {
  EXPECT_THAT(Run({"--at", "y", "--depth", "1"}).out,
              AllOf(HasSubstr("flat: f32[batch, 8]"), HasSubstr("Neg(flat)")));
  EXPECT_THAT(Run({"--at", "flat", "--depth", "1"}).out,
              AllOf(HasSubstr("Shape(x"), Not(HasSubstr("Sub("))));
  EXPECT_THAT(Run({"--at", "gated", "--from", "conv"}).out,
              AllOf(HasSubstr("graph (conv: f32[batch, 4, 4])"), HasSubstr("Sigmoid(")));
}

TEST_F(Extract, ARuleSpellsOutSharingAndParameters) {
  EXPECT_THAT(Run({"--at", "scaled", "--rule"}).out,
              HasSubstr("mul @ Mul(shared Conv(x, const w, const w2, pads: [1, 1]), 0.5)"));
  EXPECT_THAT(Run({"--at", "gated", "--rule"}).out,
              HasSubstr("mul @ Mul(mul2 @ Mul(x, 0.5), Sigmoid(mul2))"));
}

TEST_F(Extract, EveryPieceGivesARuleThatMatchesItsModelAndItsTest) {
  Graph graph = GraphFrom(kModel);
  for (const NodeId root : OrderedNodes(graph, Graph::kMain)) {
    for (const int depth : {1, 4}) {
      const std::vector<NodeId> piece = Must(ChoosePiece(graph, {&root, 1}, depth));
      const std::string text = Cat("target onnx\n", Must(RuleSkeleton(graph, piece, "mine")),
                                   TestBlock(Must(ExtractGraph(graph, piece)), "t"));
      SCOPED_TRACE(text);
      const Loaded loaded = Must(LoadTexts({{"main.graft", text}}));
      Graph model = GraphFrom(kModel, loaded.program);
      const size_t start = text.find('{') + 1;
      const Query query = Must(CompileQuery(*loaded.program, model.dialect(),
                                            text.substr(start, text.find("//") - start)));
      std::vector<NodeId> roots;
      for (const QueryMatch& match : Must(FindMatches(model, query)))
        roots.push_back(match.nodes[0]);
      EXPECT_EQ(std::ranges::count(roots, root), 1);
      Graph small = loaded.tests.at(0).graph();
      EXPECT_FALSE(Must(FindMatches(small, query)).empty());
    }
  }
}

TEST_F(Extract, SaysWhatIsWrongAndWritesNothing) {
  const auto error = [&](std::vector<std::string> flags) {
    flags.insert(flags.end(), {"-o", "out.onnx"});
    const RunResult run = Run(flags);
    EXPECT_EQ(run.exit, 2);
    return run.err;
  };
  EXPECT_THAT(error({"--at", "scaeld"}), HasSubstr("did you mean `scaled`?"));
  EXPECT_THAT(error({"--at", "conv", "--from", "gated"}), HasSubstr("does not reach Mul `gated`"));
  EXPECT_THAT(error({"--at", "conv", "--depth", "0"}), HasSubstr("at least one node"));
  EXPECT_THAT(error({"--at", "conv", "--at", "t"}), HasSubstr("different graphs"));
  EXPECT_THAT(folder_.Names(), ElementsAre("m.graph"));
  folder_.Write("my.graft", "mine");
  EXPECT_THAT(Run({"--at", "conv", "--test", "-o", "my.graft"}).err, HasSubstr("exists"));
  EXPECT_EQ(folder_.Read("my.graft"), "mine");
}

// Each line's sign and operator, and its details.
std::vector<std::string> Changes(std::string_view before, std::string_view after) {
  Graph a = GraphFrom(before);
  Graph b = GraphFrom(after);
  std::vector<std::string> changes;
  for (const GraphDiff::Hunk& hunk : DiffGraphs(a, b).hunks) {
    for (const GraphDiff::Line& line : hunk) {
      changes.push_back(Cat("-+~>"[line.kind], line.op));
      changes.insert(changes.end(), line.details.begin(), line.details.end());
    }
  }
  return changes;
}

TEST(Diff, IgnoresNamesOrderAndSpelledOutDefaults) {
  EXPECT_THAT(Changes(R"(graph (x: f32[n, 2]) {
    w = f32[2](1, 2)
    a = Softmax(x)
    b = Mul(x, w)
    y = Add(a, Add(b, w))
    return y })",
                      R"(graph (in: f32[batch, 2]) {
    p = Add(f32[2](1, 2), Mul(f32[2](1, 2), in))
    q = Softmax(in, axis: 1) @ "renamed"
    out = Add(p, q)
    return out })"),
              IsEmpty());
}

TEST(Diff, SeesEveryKindOfChange) {
  const auto body = [](std::string_view before, std::string_view after) {
    return Changes(Cat("graph (x: f32[2], z: f32[2]) { ", before, " return y }"),
                   Cat("graph (x: f32[2], z: f32[2]) { ", after, " return y }"));
  };
  EXPECT_THAT(body("t = Neg(x) y = Exp(t)", "y = Exp(x)"),
              ElementsAre("-Neg", ">Exp", "input: t -> x"));
  EXPECT_THAT(body("t = Neg(x) y = Exp(t)", "t = Abs(x) y = Exp(t)"),
              ElementsAre("-Neg", "+Abs", ">Exp"));
  EXPECT_THAT(body("y = Elu(x)", "y = Elu(x, alpha: 2.0)"),
              ElementsAre("~Elu", "alpha: (not given) -> 2.0"));
  EXPECT_THAT(body("y = Sub(x, z)", "y = Sub(z, x)"),
              ElementsAre(">Sub", "A: x -> z", "B: z -> x"));
  EXPECT_THAT(body("y = Add(x, f32[5, 2](1))", "y = Add(x, f32[5, 2](1.5))"),
              ElementsAre("~Add", HasSubstr("B: ")));
  EXPECT_THAT(body("t = Neg(x) y = Add(t, t)", "y = Add(Neg(x), Neg(x))"),
              ::testing::Contains("+Neg"));
  EXPECT_THAT(
      body("y = If(z, then_branch: graph () { return x }, else_branch: graph () { return z })",
           "y = If(z, then_branch: graph () { return z }, else_branch: graph () { return x })"),
      Not(IsEmpty()));
  EXPECT_THAT(
      Changes("graph (x: f32[2]) opset 13 { return x }", "graph (x: f16[2]) opset 14 { return x }"),
      ElementsAre("~opset", "version: 13 -> 14", "~input", "type: f32[2] -> f16[2]"));
}

TEST(Diff, ReportsAsTextJsonAndAPictureInWhichNamesStayText) {
  const Folder folder;
  folder.Write("a.graph", R"(target onnx graph (x: f32[2]) {
    t = Neg(x) @ "\"]; <b>evil</b> [" y = Exp(t) return y })");
  folder.Write("b.graph", "target onnx graph (x: f32[2]) { y = Sin(Exp(x)) return y }");
  folder.Write("c.graph", "target tfl graph (x: f32[2]) { return x }");
  const RunResult run = folder.Run({"diff", "a.graph", "b.graph", "--picture", "d.dot"});
  EXPECT_EQ(run.exit, 1);
  EXPECT_THAT(run.out, AllOf(HasSubstr("\n- t = Neg(x)\n"), HasSubstr("\n+ y = Sin(")));
  EXPECT_THAT(folder.Read("d.dot"), AllOf(HasSubstr("removed"), HasSubstr("new"),
                                          HasSubstr("&lt;b&gt;evil"), Not(HasSubstr("<b>evil"))));
  const auto json = nlohmann::json::parse(folder.Run({"diff", "a.graph", "b.graph", "--json"}).out);
  EXPECT_EQ(json["places"][0][0]["kind"], "removed");
  EXPECT_EQ(folder.Run({"diff", "a.graph", "a.graph"}).exit, 0);
  EXPECT_THAT(folder.Run({"diff", "a.graph", "c.graph"}).err, HasSubstr("dialect"));
}

}  // namespace
}  // namespace graft::testing
