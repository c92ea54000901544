// The limits of a whole run: on what it computes, and on how much it grows the file.
#include <gmock/gmock.h>

#include "driver/selection.h"
#include "dsl/graph/graph_text.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"
#include "engine/run/session.h"
#include "tests/support/support.h"
#include "tools/explain/text.h"
#include "tools/explain/why.h"

namespace graft::testing {
namespace {

using ::testing::HasSubstr;

std::string Lines(int count, absl::FunctionRef<std::string(int)> line) {
  std::string text;
  for (int i = 0; i < count; ++i) Append(text, line(i), '\n');
  return text;
}

RewriteReport RunBuiltIns(Graph& graph, const Selection& selection = {}) {
  return Must(Rewrite(graph, Must(ChoosePlan(*BuiltIns(), graph.dialect(), selection))));
}

RewriteReport::RuleCount CountOf(const RewriteReport& report, std::string_view name) {
  const auto found =
      std::ranges::find(report.rules, name, [](const auto& count) { return count.rule->name; });
  return found != report.rules.end() ? *found : RewriteReport::RuleCount();
}

std::string WhyText(Graph& graph, const std::string& name) {
  const Plan plan = Must(ChoosePlan(*BuiltIns(), graph.dialect(), {}));
  const Transform& transform = *Must(FindTransform(*BuiltIns(), graph.dialect(), name));
  return ExplanationText(Must(Why(graph, transform, {.plan = &plan})), 10);
}

int64_t MostAfter(int64_t bytes) { return bytes + bytes / 16 + (256 << 10); }

// Twelve slices of 128 KiB, which overlap in all but a row.
Graph Windows() {
  const auto window = [](int i) {
    return Cat('v', i + 1, " = Add(v", i, ", Slice(w, starts: [", i, "], ends: [", i + 256, "]))");
  };
  return GraphFrom(
      Cat("graph (v0: f32[128]) { w = f32[268, 128](random)\n", Lines(12, window), "return v12 }"));
}

TEST(Growth, ADefaultRunStopsAtTheLimitAndSaysSo) {
  Graph graph = Windows();
  const int64_t before = ConstantBytes(graph);
  const auto slices = CountOf(RunBuiltIns(graph), "fold_strided_slice");
  EXPECT_LE(ConstantBytes(graph), MostAfter(before));
  EXPECT_EQ(slices.rewrites, 1);
  EXPECT_EQ(slices.refusals, 11);
  EXPECT_THAT(slices.first_refusal, HasSubstr("would grow the file"));
}

TEST(Growth, WhyTellsOfTheLimit) {
  Graph graph = Windows();
  EXPECT_THAT(WhyText(graph, "fold_strided_slice"),
              HasSubstr("the rewrite is refused: the run would grow the file"));
}

TEST(Growth, ARuleThatIsAskedForIsNotLimited) {
  for (const Selection& selection :
       {Selection{.only = {"fold_strided_slice"}}, Selection{.enable = {"fold_strided_slice"}}}) {
    Graph graph = Windows();
    EXPECT_EQ(CountOf(RunBuiltIns(graph, selection), "fold_strided_slice").rewrites, 12);
  }
}

TEST(Growth, WhatAnEnabledRuleAddsIsNotHeldAgainstTheOthers) {
  Graph graph = GraphFrom(R"(target tfl graph (x: f32[500000]) {
    a = Div(x, Dequantize(f16[500000](random)))
    w = f32[4000](random)
    b = StridedSlice(w, [0], [3000], [1])
    return a, b, w })");
  const RewriteReport report = RunBuiltIns(graph, {.enable = {"fold_dequantize"}});
  EXPECT_EQ(CountOf(report, "fold_dequantized_constant").rewrites, 1);
  EXPECT_EQ(CountOf(report, "fold_strided_slice").rewrites, 1);
}

TEST(Growth, WhatARewriteFreesPaysForWhatItStores) {
  const auto layer = [](int i) {
    return Cat('v', i + 1, " = Add(v", i, ", Neg(f32[100000](random ", i, ")))");
  };
  Graph graph = GraphFrom(Cat("graph (v0: f32[1]) {", Lines(8, layer), "return v8 }"));
  EXPECT_EQ(CountOf(RunBuiltIns(graph, {.disable = {"elementwise"}}), "fold_constants").rewrites,
            8);
}

TEST(Growth, ConstantsThatShareStorageAreFreedOnlyTogether) {
  const auto layer = [](int i) { return Cat('v', i + 1, " = Div(Sin(f32[1](1)), v", i, ')'); };
  Graph graph = GraphFrom(Cat("graph (v0: f32[1]) {", Lines(12, layer), "return v12 }"));
  const Tensor weight = Tensor::Zeros(DType::kF32, {25'000});
  for (const NodeId node : OrderedNodes(graph, Graph::kMain)) {
    if (graph.op(node).name == "Sin")
      graph.SetOperand(graph.operand_use(node, 0), graph.AddConstant(Graph::kMain, weight));
  }
  const Selection selection = {.disable = {"merge_common_subexpressions"}};
  const RewriteReport report = RunBuiltIns(graph, selection);
  EXPECT_EQ(CountOf(report, "fold_constants").rewrites, 2);
  EXPECT_EQ(CountOf(report, "fold_constants").refusals, 10);
  EXPECT_THAT(CountOf(report, "fold_constant_subgraphs").first_refusal,
              HasSubstr("would grow the file"));
}

TEST(Growth, ManySmallCopiesAddUp) {
  const auto piece = [](int i) {
    return Cat('v', i + 1, " = Div(Add(w, f32[](", i + 1, ")), v", i, ')');
  };
  Graph graph = GraphFrom(
      Cat("graph (v0: f32[1]) { w = f32[256](random)\n", Lines(600, piece), "return v600 }"));
  const int64_t before = ConstantBytes(graph);
  EXPECT_GT(CountOf(RunBuiltIns(graph), "fold_constants").rewrites, 200);
  EXPECT_LE(ConstantBytes(graph), MostAfter(before));
}

// Each merged Slice has 8 more bytes of bounds than the old one, but one constant fewer.
TEST(Growth, FewerConstantsPayForLongerOnes) {
  constexpr int kRows = 40'000;
  const auto row = [](int i) {
    return Cat('v', i, " = Slice(half, starts: [", i, "], ends: [", i + 1, "], axes: [0])");
  };
  const auto operand = [](int i) { return Cat('v', i, ','); };
  Graph graph = GraphFrom(Cat(
      "graph (x: f32[", kRows, ", 4]) {\n", "half = Slice(x, starts: [0], ends: [2], axes: [1])\n",
      Lines(kRows, row), "y = Sum(", Lines(kRows, operand), "v0) return y }"));
  EXPECT_EQ(CountOf(RunBuiltIns(graph), "merge_slices").rewrites, kRows);
}

std::string CallsOfAWeightyFunction(std::string_view last_call) {
  const auto call = [](int i) {
    return Cat('v', i + 1, R"(: f32[100000] = "local"."F"(v)", i, ')');
  };
  return Cat(R"(target onnx graph (v0: f32[100000]) opset 17, "local" 1 {)", Lines(6, call),
             "y: f32[100000] = ", last_call, R"( return y }
    function "local"."F" (a) opset 17 { b = Tanh(Div(f32[100000](random), a)) return b })");
}

TEST(Growth, InlinedCallsShareTheWeightsOfTheirFunction) {
  for (const Selection& selection :
       {Selection{.only = {"inline_functions"}}, Selection{.enable = {"inline_functions"}}}) {
    Graph graph = GraphFrom(CallsOfAWeightyFunction("Neg(v6)"));
    RunBuiltIns(graph, selection);
    EXPECT_EQ(TopRegions(graph).size(), 1);
    EXPECT_EQ(graph.node_count(), 13);
    EXPECT_EQ(ConstantBytes(graph), 400'000);
  }
}

TEST(Growth, AFunctionThatMustStayIsNotCopiedBeyondTheLimit) {
  Graph graph = GraphFrom(CallsOfAWeightyFunction(R"("local"."F"(none, v6))"));
  const RewriteReport report = RunBuiltIns(graph, {.enable = {"inline_functions"}});
  EXPECT_EQ(ConstantBytes(graph), 400'000);
  EXPECT_THAT(CountOf(report, "inline_functions").first_refusal, HasSubstr("would grow the file"));
}

// Spends as a kernel would, without taking its time.
absl::Status Spend(Session& session, int64_t steps) {
  return session.Evaluate([&] { session.facts().budget().Spend(0, steps); });
}

int CostlyEvaluationsIn(Session& session) {
  int count = 0;
  while (Spend(session, Budget::kBaseSteps).ok()) ++count;
  return count;
}

TEST(Work, EvaluationsShareABudgetThatGrowsWithTheWeights) {
  Graph light = GraphFrom("graph (x: f32[1]) { y = Neg(x) return y }");
  Session of_light(light, {});
  EXPECT_EQ(CostlyEvaluationsIn(of_light), 16);
  Graph heavy = GraphFrom("graph (x: f32[1]) { y = Add(x, f32[2048, 1024](0)) return y }");
  Session of_heavy(heavy, {});
  EXPECT_EQ(CostlyEvaluationsIn(of_heavy), 20);
}

TEST(Work, SmallEvaluationsGoOnAfterTheBudgetIsUsedUp) {
  Graph graph = GraphFrom("graph (x: f32[1]) { y = Neg(x) return y }");
  Session session(graph, {});
  CostlyEvaluationsIn(session);
  EXPECT_THAT(Spend(session, Budget::kBaseSteps).message(), HasSubstr("the run has used up"));
  for (int i = 0; i < 1000; ++i) ASSERT_TRUE(Spend(session, WorkBudget::kFreeWork).ok());
}

TEST(Work, FoldingSaysWhereItRanOut) {
  const auto product = [](int i) {
    return Cat('v', i + 1, " = Div(ReduceMax(MatMul(Add(w, f32[](", i + 1, ")), w)), v", i, ')');
  };
  Graph graph = GraphFrom(
      Cat("graph (v0: f32[1]) { w = f32[768, 768](random)\n", Lines(60, product), "return v60 }"));
  const auto folds = CountOf(RunBuiltIns(graph), "fold_constant_subgraphs");
  EXPECT_GT(folds.rewrites, 30);
  EXPECT_LT(folds.rewrites, 50);
  EXPECT_THAT(folds.first_refusal, HasSubstr("the run has used up its budget"));
}

}  // namespace
}  // namespace graft::testing
