// The graph's own equipment: ranges, transactions, copies, the verifier and the one equality.
#include <gmock/gmock.h>

#include "dsl/graph/graph_text.h"
#include "engine/analysis/structure.h"
#include "engine/ir/verifier.h"
#include "engine/run/session.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kModel[] = R"(graph (x: f32[2], c: bool[]) {
  a = Neg(x)
  b = Add(a, a)
  y = If(c, then_branch: graph () { t = Exp(b) return t },
         else_branch: graph () { e = Mul(b, f32[1](2)) return e })
  return y
})";

ValueId Named(const Graph& graph, std::string_view name) {
  for (const ValueId value : graph.AllValueIds()) {
    if (graph.name(value) == name) return value;
  }
  throw std::runtime_error(Cat("there is no ", name));
}
NodeId NodeOf(const Graph& graph, std::string_view name) {
  return graph.value(Named(graph, name)).producer;
}
UseId FirstOperand(const Graph& graph, std::string_view name) {
  return graph.operand_use(NodeOf(graph, name), 0);
}
std::string Ops(const Graph& graph, auto nodes) {
  return Join(nodes, " ", [&](NodeId node) { return graph.op(node).name; });
}

TEST(Ranges, SkipWhatIsErasedAndReachWhatIsAdded) {
  Graph graph = GraphFrom(kModel);
  EXPECT_EQ(Ops(graph, graph.Nodes()), "Neg Add Exp Mul If");
  EXPECT_EQ(Ops(graph, graph.Nodes(Graph::kMain)), "Neg Add If");
  EXPECT_EQ(Ops(graph, graph.users(Named(graph, "b"))), "Mul Exp");

  const ValueId x = Named(graph, "x");
  const NodeId neg = NodeOf(graph, "a");
  graph.RedirectUses(Named(graph, "a"), x);
  graph.EraseNode(neg);
  EXPECT_THAT(graph.operands(NodeOf(graph, "b")).ToVector(), ElementsAre(x, x));
  int seen = 0;
  for ([[maybe_unused]] const NodeId node : graph.Nodes(Graph::kMain)) {
    if (++seen < 100) graph.AddNode(Graph::kMain, graph.op(neg), {&x, 1}, {}, 1);
  }
  EXPECT_EQ(seen, 2 + 99);
  EXPECT_EQ(VerifyGraph(graph), absl::OkStatus());
}

TEST(Transaction, RollsBackUnlessItIsCommitted) {
  Graph graph = GraphFrom(kModel);
  const ValueId a = Named(graph, "a");
  {
    const Transaction outer(graph);
    Transaction inner(graph);
    graph.SetName(a, "kept_for_now");
    inner.Commit();
    EXPECT_EQ(graph.name(a), "kept_for_now");
  }
  EXPECT_EQ(graph.name(a), "a");
  EXPECT_FALSE(graph.modified());

  Transaction transaction(graph);
  graph.SetName(a, "kept");
  transaction.Commit();
  EXPECT_EQ(graph.name(a), "kept");
  EXPECT_TRUE(graph.modified());
  EXPECT_DEATH(transaction.Commit(), "graph_ != nullptr");
}

TEST(Transaction, TakesBackEditsOfRegions) {
  Graph graph = GraphFrom(kModel);
  const std::string before = PrintGraph(graph);
  const uint32_t regions = graph.region_limit();
  {
    const Transaction transaction(graph);
    const ValueId outputs[] = {graph.AddInput(Graph::kMain, "z", {DType::kF32}), Named(graph, "a")};
    graph.SetOutputs(Graph::kMain, {{"z"}, {"a"}}, outputs);
    graph.EraseNode(NodeOf(graph, "y"));
    std::erase(graph.mutable_region(Graph::kMain).inputs, Named(graph, "c"));
    graph.mutable_region(Graph::kMain).versions.emplace_back("custom", 2);
    const RegionId function = graph.AddRegion({});
    graph.mutable_region(function).name = "f";
    const ValueId input = graph.AddInput(function, "p", {});
    graph.SetOutputs(function, {{"p"}}, {&input, 1});
    EXPECT_EQ(VerifyGraph(graph), absl::OkStatus());
    EXPECT_THAT(PrintGraph(graph), HasSubstr("return z: ?, a"));
    graph.AddRegion(Graph::kMain);  // It is left unfinished.
  }
  EXPECT_EQ(PrintGraph(graph), before);
  EXPECT_EQ(graph.region_limit(), regions);
  EXPECT_EQ(VerifyGraph(graph), absl::OkStatus());
}

TEST(Copy, ChangesApartFromItsOriginalAndOutlivesIt) {
  std::optional<Graph> original = GraphFrom(
      R"(graph (x: f32[2]) { a = "custom"."Op"(x, k: 1) y = Add(a, f32[1](2)) return y })");
  const std::string before = PrintGraph(*original);
  Graph copy = original->Copy();
  const ValueId a = Named(copy, "a");
  original->SetName(a, "in_the_original");
  EXPECT_EQ(PrintGraph(copy), before);
  copy.SetName(a, "in_the_copy");
  EXPECT_EQ(original->name(a), "in_the_original");
  original.reset();
  EXPECT_EQ(copy.name(a), "in_the_copy");
  copy.SetName(a, "a");
  EXPECT_EQ(PrintGraph(copy), before);
}

// Returns what the verifier says once `damage` has been done.
std::string After(absl::FunctionRef<void(Graph&)> damage) {
  Graph graph = GraphFrom(kModel);
  EXPECT_EQ(VerifyGraph(graph), absl::OkStatus());
  damage(graph);
  return std::string(VerifyGraph(graph).message());
}

TEST(Verifier, CatchesDamagedUseLists) {
  EXPECT_EQ(After([](Graph& g) { const_cast<Value&>(g.value(Named(g, "x"))).first_use = {}; }),
            "Neg `a` uses `x`, but is not in its use list");
  EXPECT_EQ(After([](Graph& g) {
              const UseId use = FirstOperand(g, "a");
              const_cast<Use&>(g.use(use)).next = use;
            }),
            "the use list of `x` is damaged");
}

TEST(Verifier, CatchesUsesOfWhatIsGone) {
  EXPECT_EQ(After([](Graph& g) { g.EraseNode(NodeOf(g, "a")); }),
            "Add `b` uses `a`, which is erased");
  EXPECT_EQ(After([](Graph& g) { g.MarkAbsent(Named(g, "a")); }),
            "Add `b` uses `a`, which its node does not produce");
}

TEST(Verifier, CatchesWrongLevelsAndCycles) {
  EXPECT_EQ(After([](Graph& g) { g.SetLevel(NodeOf(g, "b"), 1000); }),
            "Exp `t` uses `b`, whose node has a higher level");
  EXPECT_THAT(After([](Graph& g) {
                g.SetLevel(NodeOf(g, "a"), g.node(NodeOf(g, "b")).level);
                g.SetOperand(FirstOperand(g, "a"), Named(g, "b"));
              }),
              HasSubstr("there is a cycle through"));
}

TEST(Verifier, CatchesBrokenRegions) {
  EXPECT_EQ(After([](Graph& g) { g.SetOperand(FirstOperand(g, "e"), Named(g, "t")); }),
            "Mul `e` uses `t`, whose region does not enclose it");
  EXPECT_EQ(After([](Graph& g) { g.mutable_region(Graph::kMain).ports.clear(); }),
            "region 0 does not have one value for each port");
  EXPECT_EQ(After([](Graph& g) { g.AddRegion({}); }), "region 3 has no exit");
  EXPECT_EQ(After([](Graph& g) { g.SetOutputs(g.AddRegion(Graph::kMain), {}, {}); }),
            "region 3 is not the subgraph of a live node of its parent");
  EXPECT_EQ(After([](Graph& g) { g.mutable_region(Graph::kMain).inputs[0] = Named(g, "a"); }),
            "region 0 wrongly lists `a`");
  EXPECT_EQ(After([](Graph& g) { g.mutable_region(Graph::kMain).nodes.pop_back(); }),
            "If `y` is not listed in its region");
}

TEST(Verifier, CatchesWrongArityAndCounts) {
  EXPECT_THAT(After([](Graph& g) { g.SetOperand(FirstOperand(g, "a"), {}); }),
              HasSubstr("Neg `a`: Neg needs"));
  EXPECT_EQ(After([](Graph& g) {
              const NodeId lone = g.AddNode(Graph::kMain, g.UndeclaredOp("d", "Op", {}), {}, {}, 0);
              const_cast<Node&>(g.node(lone)).erased = true;
            }),
            "it counts 6 nodes, but has 5");
}

// It stands in for a faulty rewrite or rollback.
struct Vandal final : Observer {
  void TryBegins(const Transform& /*transform*/) override {
    graph->SetLevel(NodeOf(*graph, "a"), 1000);
  }
  Graph* graph = nullptr;
};

std::string RunWithVandal(std::string_view rule, std::optional<bool> verify = std::nullopt) {
  const auto program = ProgramFrom(Cat("target onnx ", rule));
  Graph graph = GraphFrom(kModel, program);
  Vandal vandal;
  vandal.graph = &graph;
  RewriteOptions options = {.observers = {&vandal}};
  options.verify = verify.value_or(options.verify);
  return std::string(RewriteWith(*program, graph, options).status().message());
}

TEST(Verifier, RunsInEveryTestAfterEachRewriteAndEachTry) {
  EXPECT_EQ(RunWithVandal("rule r { Exp(x) => Sin(x) }"),
            "the graph is broken after `r`: Add `b` uses `a`, whose node has a higher level");
  EXPECT_THAT(RunWithVandal("rule r { Exp(x) where rank(x) == 7 => Sin(x) }"),
              HasSubstr("the graph is broken after trying `r`"));
  EXPECT_EQ(RunWithVandal("rule r { Exp(x) => Sin(x) }", false), "");
}

TEST(Structure, EachOptionMakesItsOwnDifferenceCount) {
  const struct {
    bool StructureOptions::* option;
    const char* a;
    const char* b;
  } cases[] = {
      {&StructureOptions::exact_numbers, "(x: f32[1]) { y = Add(x, f32[1](1)) return y }",
       "(x: f32[1]) { y = Add(f32[1](1.0000001), x) return y }"},
      {&StructureOptions::renaming_identities, "(x: f32[1]) { y = Identity(x) return y }",
       "(x: f32[1]) { return x }"},
      {&StructureOptions::declarations, "(x: f32[1]) { return x }", "(x: f32[2]) { return x }"},
      {&StructureOptions::spelling, "(x: f32[1, 2]) { y = Softmax(x, axis: 1) return y }",
       "(x: f32[1, 2]) { y = Softmax(x) return y }"},
  };
  for (const auto& [option, a_text, b_text] : cases) {
    Graph a = GraphFrom(Cat("graph ", a_text));
    Graph b = GraphFrom(Cat("graph ", b_text));
    StructureOptions options = kAsTestsCompare;
    EXPECT_EQ(StructuralDifference(a, b, options), std::nullopt) << a_text;
    options.*option = true;
    EXPECT_NE(StructuralDifference(a, b, options), std::nullopt) << a_text;
  }
}

TEST(Structure, ReadsTheMiddleOfALargeConstant) {
  std::vector<int> terms(3000, 1);
  const auto make = [&] {
    return GraphFrom(
        Cat("graph (x: i32[1]) { y = Add(x, i32[3000](", Join(terms), ")) return y }"));
  };
  Graph a = make();
  terms[1500] = 2;
  Graph b = make();
  EXPECT_EQ(StructuralDifference(a, b), "found Add `y` where Add `y` was expected");
}

TEST(GraphText, ADimensionNamedWithAQuestionMarkIsUnknown) {
  const Graph graph = GraphFrom("graph (x: f32[`?`]) { return x }");
  EXPECT_TRUE(graph.declared_type(Named(graph, "x")).shape->at(0).is_unknown());
}

}  // namespace
}  // namespace graft::testing
