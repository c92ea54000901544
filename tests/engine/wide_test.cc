// Wide fans, long lists and large weights, which take other paths than small ones.
#include <gmock/gmock.h>

#include "dsl/graph/graph_text.h"
#include "engine/ir/order.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::HasSubstr;

// The join of `count` values.
std::string Fan(int count, absl::FunctionRef<std::string(int)> value) {
  std::string text = "graph (x: f32[2]) {\n";
  std::vector<std::string> names;
  for (int i = 0; i < count; ++i)
    Append(text, names.emplace_back(Cat('v', i)), " = ", value(i), '\n');
  return Cat(text, "y = Concat(", Join(names), ", axis: 0) return y }");
}

int64_t Rewrites(std::string_view rule, const std::string& text) {
  const auto program = ProgramFrom(Cat("target onnx rule r { ", rule, " }"));
  Graph graph = GraphFrom(text, program);
  return Must(RewriteWith(*program, graph)).rewrites;
}

TEST(Wide, AFurtherRootIsFoundAnywhereAmongManyUsers) {
  for (const int place : {0, 100, 135, 136, 199}) {
    const auto user = [place](int i) {
      return i == place   ? "Elu(x, alpha: 0.5)"
             : i % 4 == 1 ? "Tanh(x)"
                          : Cat("Elu(x, alpha: ", i + 2, ".0)");
    };
    EXPECT_EQ(Rewrites("a @ Tanh(x) also b @ Elu(x, alpha: 0.5) a => b", Fan(200, user)), 50);
    EXPECT_EQ(Rewrites("a @ Tanh(x) also b @ Elu(x, alpha: 0.25) a => b", Fan(200, user)), 0);
  }
}

TEST(Wide, AFurtherRootThatARewriteMakesIsFoundToo) {
  const auto user = [](int i) { return i == 199 ? "Exp(x)" : i % 2 == 0 ? "Tanh(x)" : "Abs(x)"; };
  EXPECT_EQ(
      Rewrites("a @ Tanh(x) also b @ Neg(x) a => b } rule s { Exp(x) => Neg(x)", Fan(200, user)),
      101);
}

TEST(Wide, AJoinOfManyJoinsIsOpenedAtOnce) {
  Graph graph = GraphFrom(
      Fan(100, [](int i) { return Cat("Concat(x, Elu(x, alpha: ", i + 2, ".0), axis: 0)"); }));
  EXPECT_EQ(Must(RewriteWith(*BuiltIns(), graph)).rewrites, 1);
  const NodeId join = graph.value(graph.Outputs(Graph::kMain)[0]).producer;
  ASSERT_EQ(graph.node(join).num_operands, 200);
  for (int i = 0; i < 100; ++i) {
    const NodeId elu = graph.value(graph.operand(join, 2 * i + 1)).producer;
    EXPECT_EQ(graph.params(elu)[0].as_double(), i + 2);
  }
}

TEST(Wide, CostlyRewritesThatShrinkTheGraphAreNoRunaway) {
  EXPECT_EQ(Rewrites("Abs(Abs(x)) where size(zeros([4000000], F32)) > 0 => Abs(x)",
                     Fan(60, [](int /*i*/) { return "Abs(Abs(x))"; })),
            60);
}

TEST(Wide, ConditionsOnManyUsersAreNoRunaway) {
  EXPECT_EQ(Rewrites("Elu(x, alpha: a) where len(users(x)) > 0 => LeakyRelu(x, alpha: a)",
                     Fan(6000, [](int i) { return Cat("Elu(x, alpha: ", i + 2, ".0)"); })),
            6000);
}

// Work that is quadratic in the operands would use up a budget, which is reported.
TEST(Wide, AJoinOfManyTransposesAndOnePlainOperandStaysWithinTheBudgets) {
  std::string text = "graph (x: f32[3, 4], z: f32[4, 3]) {\n";
  std::vector<std::string> names;
  for (int i = 0; i < 3000; ++i) {
    Append(text, names.emplace_back(Cat('t', i)), " = Transpose(Add(x, f32[](", i + 1,
           ")), perm: [1, 0])\n");
  }
  Graph graph = GraphFrom(Cat(text, "y = Concat(", Join(names), ", z, axis: 0) return y }"));
  for (const RewriteReport::RuleCount& count : Must(RewriteWith(*BuiltIns(), graph)).rules)
    EXPECT_EQ(count.first_refusal, "") << count.rule->name;
  EXPECT_LE(graph.node_count(), 3003);
}

TEST(Wide, APlaceInALongListIsFoundAfterManyThatFail) {
  const auto item = [](int i) { return i == 0 ? "Elu(x, alpha: 0.5)" : "Elu(x, alpha: 2.0)"; };
  EXPECT_EQ(Rewrites("Concat(_..., Elu(v, alpha: a), _..., axis: 0) where a < 1 "
                     "=> Tile(v, repeats: [100])",
                     Fan(100, item)),
            1);
}

TEST(Wide, ALongChainEndsAtAValueWithAnotherUser) {
  std::string text = "graph (v0: f32[2]) {\n";
  for (int i = 0; i < 60; ++i) Append(text, 'v', i + 1, " = Relu(v", i, ")\n");
  const auto program = ProgramFrom("target onnx rule r { Exp(Relu+(x)) => Abs(x) }");
  Graph graph = GraphFrom(text + "y = Exp(v60) return y, v20 }", program);
  Must(RewriteWith(*program, graph));
  EXPECT_THAT(PrintGraph(graph), HasSubstr("y = Abs(v20)"));
}

// Each pair of shapes is large enough for several threads, or has rows that end within a block.
TEST(Wide, ArithmeticOnWeightsRoundsOnce) {
  const auto program =
      ProgramFrom("target onnx rule r { Sum(x, const w, const k) => Add(x, w * (1.0 / k)) }");
  const std::pair<Shape, Shape> cases[] = {
      {{1, 1031, 1029}, {1031, 1}}, {{1031, 1029}, {1029}}, {{70, 3}, {70, 1}}, {{5, 1}, {131}}};
  for (const auto& [w_shape, k_shape] : cases) {
    Graph graph = GraphFrom(Cat("graph (x: f32[1]) { y = Sum(x, f32[", Join(w_shape),
                                "](random 1), f32[", Join(k_shape), "](random 2)) return y }"),
                            program);
    const auto constant = [&graph](int operand) {
      return *graph.constant(graph.operand(OrderedNodes(graph, Graph::kMain)[0], operand));
    };
    const Tensor w = constant(1);
    const Tensor k = constant(2);
    ASSERT_EQ(Must(RewriteWith(*program, graph)).rewrites, 1);
    const Tensor result = constant(1);
    const int64_t row = result.shape().back();
    for (int64_t i = 0; i < result.size(); ++i) {
      const double factor = 1.0 / k.GetDouble(k_shape.back() == 1 ? i / row : i % row);
      ASSERT_EQ(result.GetDouble(i),
                static_cast<float>(w.GetDouble(w_shape.back() == 1 ? i / row : i) * factor));
    }
  }
}

}  // namespace
}  // namespace graft::testing
