// What test blocks cannot say: limits, names, sizes, and hooks of a host's own.
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "driver/rules.h"
#include "driver/selection.h"
#include "dsl/graph/graph_text.h"
#include "engine/analysis/facts.h"
#include "engine/base/host_hooks.h"
#include "runtime/runtime.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string Rewritten(std::string_view rules, std::string_view graph_text) {
  const auto program = ProgramFrom(Cat("target onnx ", rules));
  Graph graph = GraphFrom(graph_text, program);
  const absl::StatusOr<RewriteReport> report = RewriteWith(*program, graph);
  return report.ok() ? PrintGraph(graph) : std::string(report.status().message());
}

std::string Chain(std::string_view op, int length) {
  std::string text = "graph (v0: f32[2]) {\n";
  for (int i = 0; i < length; ++i) Append(text, 'v', i + 1, " = ", op, "(v", i, ")\n");
  return Cat(text, "return v", length, " }");
}

TEST(Rewriter, HandsOnTheNamesOfWhatItReplaces) {
  EXPECT_THAT(
      Rewritten("rule r { Abs(Neg(x)) => Abs(x) }",
                R"(graph (x: f32[2]) { t: f32[2] = Abs(Neg(x)) @ "first" y = Exp(t) return y })"),
      HasSubstr(R"(t: f32[2] = Abs(x) @ "first")"));
}

TEST(Rewriter, KeepsTheNamesOfInputsAndOutputs) {
  EXPECT_THAT(Rewritten("rule r { Neg(Neg(x)) => x }",
                        "graph (x: f32[2]) { e = Exp(x) a = Neg(Neg(x)) b = Neg(Neg(e)) c = "
                        "Neg(Neg(e)) return a, b, c }"),
              AllOf(HasSubstr("a = Identity(x)"), HasSubstr("b = Exp(x)"),
                    HasSubstr("c = Identity(b)"), HasSubstr("return a, b, c")));
}

TEST(Rewriter, LeavesAValueWhoseReplacementASubgraphsInputWouldHide) {
  const std::string text =
      Rewritten("rule r { Identity(x) => x }", R"(graph (x: f32[2], go: bool[]) {
    same = Identity(x)
    y = Loop(3, go, x, body: graph (i: i64[], c: bool[], x: f32[2]) { sum = Add(x, same) return c, sum })
    return y })");
  EXPECT_THAT(text, HasSubstr("sum = Add(x, same)"));
}

TEST(Rewriter, NamesRulesThatUndoEachOtherButNotTheInnocent) {
  EXPECT_THAT(Rewritten("rule innocent { Abs(Abs(x)) => Abs(x) } rule there { Sin(x) => Cos(x) } "
                        "rule back { Cos(x) => Sin(x) }",
                        "graph (x: f32[2]) { y = Sin(Abs(Abs(x))) return y }"),
              AllOf(HasSubstr("undo each other"), HasSubstr(": there"), HasSubstr(": back"),
                    Not(HasSubstr("innocent"))));
}

TEST(Rewriter, NamesARuleThatGrowsTheGraph) {
  EXPECT_THAT(Rewritten("rule pile { Exp(x) => Exp(Abs(x)) }", Chain("Exp", 1)),
              AllOf(HasSubstr("grows the graph"), HasSubstr(": pile")));
}

TEST(Rewriter, MatchesAndInfersAlongAChainOfAnyLength) {
  EXPECT_THAT(Rewritten("rule r { Neg(steps @ Relu+(x)) where rank(steps[-1]) == 1 and "
                        "range(steps[-1]).min >= 0 => Neg(Relu(x)) }",
                        absl::StrReplaceAll(Chain("Relu", 100'000),
                                            {{"return v100000", "y = Neg(v100000) return y"}})),
              AllOf(HasSubstr("Relu(v0)"), Not(HasSubstr("v2"))));
}

TEST(Rewriter, StopsAfterSoManyRewrites) {
  const auto program = ProgramFrom("target onnx rule r { Sin(x) => Cos(x) }");
  Graph graph = GraphFrom(Chain("Sin", 3), program);
  EXPECT_TRUE(Must(RewriteWith(*program, graph, {.max_rewrites = 2})).stopped_early);
  EXPECT_THAT(PrintGraph(graph), AllOf(HasSubstr("v2 = Cos"), HasSubstr("v3 = Sin")));
}

TEST(Rewriter, ConvertsInputsAndOutputsOnlyWhenAsked) {
  const std::string_view text =
      "graph (x: f32[batch, 2, 3, 4], row: f32[4]) { y: f32[batch, 2, 3, 4] = Relu(x) z = Neg(row) "
      "return y, z }";
  Graph graph = GraphFrom(text);
  const Selection selection = {.only = {"convert_nchw_to_nhwc"},
                               .enable = {"nchw_to_nhwc_input_shape", "nchw_to_nhwc_output_shape"}};
  Must(Rewrite(graph, Must(ChoosePlan(*BuiltIns(), graph.dialect(), selection))));
  EXPECT_THAT(PrintGraph(graph), AllOf(HasSubstr("(x: f32[batch, 3, 4, 2], row: f32[4])"),
                                       HasSubstr("y: f32[batch, 3, 4, 2] = Relu(x)"),
                                       HasSubstr("return y, z"), Not(HasSubstr("Transpose"))));
}

absl::StatusOr<Loaded> LoadWithHook(const std::string& text) {
  auto registry = std::make_shared<Registry>(StandardRegistry());
  const auto fits = [](const Call& call) {
    return Datum::Bool(Product(*call.facts.TypeOf(call[0].value()).shape).number() <=
                       call[1].as_int());
  };
  registry->AddFunction(ExternKey("fits"), {.params = {types::kValue, types::kInt},
                                            .result = types::kBool,
                                            .body = fits,
                                            .is_extern = true});
  LoadRequest request = StandardRequest({"main.graft"});
  request.registry = registry;
  request.read = [&text](const std::string&) { return text; };
  Diagnostics diagnostics;
  return Load(request, diagnostics);
}

TEST(Hooks, AreCalledWhereTheyAreDeclared) {
  const auto program = Must(LoadWithHook("target onnx extern fn fits(v: value, n: int) -> bool "
                                         "rule r { Sin(x) where fits(x, 4) => Cos(x) }"))
                           .program;
  Graph graph =
      GraphFrom("graph (a: f32[4], b: f32[5]) { y = Sin(a) z = Sin(b) return y, z }", program);
  Must(RewriteWith(*program, graph));
  EXPECT_THAT(PrintGraph(graph), AllOf(HasSubstr("y = Cos(a)"), HasSubstr("z = Sin(b)")));
}

TEST(Hooks, MustBeDeclaredAsTheyAreRegistered) {
  EXPECT_THAT(LoadWithHook("target onnx extern fn fits(v: value) -> bool").status().ToString(),
              HasSubstr("is `(value, int) -> bool`"));
  EXPECT_THAT(
      LoadWithHook("target onnx rule r { Sin(x) where fits(x, 4) => x }").status().ToString(),
      HasSubstr("unknown function `fits`"));
}

TEST(Dim, ComparesOnlyWhatHoldsForEverySize) {
  const Dim n = Dim::Symbol("n");
  const Dim m = Dim::Symbol("m");
  EXPECT_EQ(Equal((n + m) * 2, m + n + n + m), true);
  EXPECT_EQ(Equal(n + 1, n), false);
  EXPECT_EQ(Equal(n, m), std::nullopt);
  EXPECT_EQ(Equal(Dim(), Dim()), std::nullopt);
  EXPECT_EQ(Less(0, n), std::nullopt);
  EXPECT_EQ(Less(n, 0), false);
  EXPECT_EQ(ExactDiv(n * m * 6 + m * 3, m * 3), n * 2 + 1);
  EXPECT_EQ(FloorDiv(n + 3, 2), FloorDiv(n + 1, 2) + 1);
  EXPECT_EQ(Equal(FloorDiv(n, 2) * 2, n), std::nullopt);
  EXPECT_TRUE((Dim(INT64_MAX) + 1).is_unknown());
}

}  // namespace
}  // namespace graft::testing
