// The Evaluator's bindings: what the facts see of them, and how long they last.
#include "engine/eval/evaluator.h"

#include "engine/ir/order.h"
#include "tests/runtime/evaluate.h"

namespace graft::testing {
namespace {

class Chain : public ::testing::Test {
 protected:
  ValueId Result(int node) const { return graph_.output(nodes_[node], 0); }
  absl::StatusOr<std::vector<Tensor>> Step(NodeId node) {
    return EvaluateNode(facts_, node, INT64_MAX);
  }

  Graph graph_ = GraphOf("x: f32[n]", "a = Neg(x) b = Abs(a) c = Add(a, b) return c");
  Facts facts_{graph_};
  std::vector<NodeId> nodes_ = OrderedNodes(graph_, Graph::kMain);
  ValueId x_ = graph_.region(Graph::kMain).inputs[0];
  Tensor given_ = Must(Evaluate("f32[2](1, -2)"))[0];
};

TEST_F(Chain, TypesFollowTheBindingsWhileTheyLast) {
  const uint64_t revision = graph_.revision();
  EXPECT_EQ(facts_.TypeOf(Result(2)).ToString(), "f32[n]");
  {
    Evaluator evaluator(facts_);
    evaluator.Bind(x_, given_);
    ASSERT_TRUE(evaluator.Run({nodes_.data(), 2}, [&](NodeId node) { return Step(node); }).ok());
    EXPECT_EQ(facts_.TypeOf(Result(2)).ToString(), "f32[2]");
  }
  EXPECT_EQ(facts_.ConstantOf(Result(0)), nullptr);
  EXPECT_EQ(facts_.TypeOf(Result(2)).ToString(), "f32[n]");
  EXPECT_EQ(graph_.revision(), revision);
}

TEST_F(Chain, ATensorIsFreedAfterItsLastUseUnlessKept) {
  Evaluator evaluator(facts_);
  evaluator.Bind(x_, given_);
  const auto step = [&](NodeId node) {
    EXPECT_EQ(facts_.ConstantOf(x_) != nullptr, node == nodes_[0]);
    return Step(node);
  };
  ASSERT_TRUE(evaluator.RunAndFree(nodes_, std::vector{Result(1), Result(2)}, step).ok());
  EXPECT_EQ(facts_.ConstantOf(Result(0)), nullptr);
  EXPECT_NE(facts_.ConstantOf(Result(1)), nullptr);
  ASSERT_NE(facts_.ConstantOf(Result(2)), nullptr);
  EXPECT_TRUE(Close(*facts_.ConstantOf(Result(2)), Must(Evaluate("f32[2](0, 4)"))[0]));
}

TEST_F(Chain, ARunWithinARunOfTheSameRegionGivesTheBindingsBack) {
  Evaluator outer(facts_);
  outer.Bind(x_, given_);
  ASSERT_TRUE(EvaluateRegion(facts_, Graph::kMain, Must(Evaluate("f32[1](7)"))).ok());
  ASSERT_NE(facts_.ConstantOf(x_), nullptr);
  EXPECT_TRUE(Close(*facts_.ConstantOf(x_), given_));
  EXPECT_EQ(facts_.ConstantOf(Result(2)), nullptr);
}

}  // namespace
}  // namespace graft::testing
