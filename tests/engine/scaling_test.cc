// Graphs on which a careless engine is quadratic. Work is counted here, and never timed.
#include <numeric>
#include <set>

#include <gmock/gmock.h>

#include "engine/run/origins.h"
#include "engine/run/session.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using Line = std::function<std::string(int)>;

std::string Repeated(int count, const Line& line, std::string_view between = "\n") {
  std::string text;
  for (int i = 0; i < count; ++i) Append(text, i == 0 ? "" : between, line(i));
  return text;
}

std::string Names(char prefix, int count) {
  return Repeated(count, [prefix](int i) { return Cat(prefix, i); }, ", ");
}

std::string Elu(int i) { return Cat("Elu(x, alpha: ", i + 2, ".0)"); }

// `prelude`, and then `count` outputs, each of which is a `value`.
std::string Fan(int count, const Line& value, std::string_view prelude = "") {
  return Cat("graph (x: f32[4, 4]) {\n", prelude, '\n',
             Repeated(count, [&](int i) { return Cat('y', i, " = ", value(i)); }), "\nreturn ",
             Names('y', count), " }");
}

// `step` gives the next value from `v`, the one before. `last` does that for the output.
std::string Chain(std::string_view first, int count,
                  const std::function<std::string(const std::string& v, int i)>& step,
                  std::string_view last = "Tanh") {
  return Cat("graph (x: f32[4, 4]) {\nv0 = ", first, '\n',
             Repeated(count, [&](int i) { return Cat('v', i + 1, " = ", step(Cat('v', i), i)); }),
             "\ny = ", last, "(v", count, ") return y }");
}

std::string Joined(std::string_view op, int count, const Line& operand,
                   std::string_view args = "") {
  return Cat("graph (x: f32[4, 4]) { y = ", op, '(', Repeated(count, operand, ", "), args,
             ") return y }");
}

// Counts the steps of all attempts, the nodes that passes go over, and the operands that are built.
struct Meter final : Observer {
  bool ReadsDetails() const override { return false; }
  void TryEnds(Session& session, const Transform& transform, int64_t /*matches*/) override {
    work += transform.Is<Rule>()
                ? 1 + session.facts().budget().steps_spent() / Budget::kStepsPerItem
                : session.graph().node_count();
  }

  int64_t work = 0;
};

struct Outcome {
  Graph graph;
  int64_t rewrites;
  int64_t work;
};

// Without `rules`, the default pipeline runs.
Outcome Measure(std::string_view rules, const std::string& text) {
  const auto program = rules.empty() ? BuiltIns() : ProgramFrom(Cat("target onnx ", rules));
  Graph graph = GraphFrom(text, program);
  Meter meter;
  const int64_t rewrites = Must(RewriteWith(*program, graph, {.observers = {&meter}})).rewrites;
  const int64_t work = meter.work + graph.use_limit();
  return {std::move(graph), rewrites, work};
}

int64_t Count(const Graph& graph, std::string_view op) {
  return std::ranges::count_if(graph.Nodes(),
                               [&](NodeId node) { return graph.op(node).name == op; });
}

constexpr int kSmall = 150;
constexpr int kLarge = 4 * kSmall;

// Returns the larger result.
Graph ExpectLinear(std::string_view rules, const Line& graph_of_size) {
  Outcome large = Measure(rules, graph_of_size(kLarge));
  EXPECT_LT(large.work, 7 * Measure(rules, graph_of_size(kSmall)).work) << rules;
  return std::move(large.graph);
}

// Returns the `alpha` of each operand of the last `op`, or 0 for an operand that is no Elu.
std::vector<int> Alphas(const Graph& graph, std::string_view op) {
  std::vector<int> alphas;
  for (const NodeId node : graph.Nodes()) {
    if (graph.op(node).name != op) continue;
    alphas.clear();
    for (const ValueId operand : graph.operands(node)) {
      const NodeId elu = graph.value(operand).producer;
      const bool is_elu = elu && graph.op(elu).name == "Elu";
      alphas.push_back(is_elu ? static_cast<int>(graph.params(elu)[0].as_double()) : 0);
    }
  }
  return alphas;
}

std::vector<int> Rising(int count) {
  std::vector<int> alphas(count);
  std::iota(alphas.begin(), alphas.end(), 2);
  return alphas;
}

TEST(Scaling, AQuestionAboutAllUsersIsNotAskedAgainOfEach) {
  for (const char* condition :
       {"len(users(x)) > 1", "not any([u is Relu(_) for u in users(x)])",
        "any([u != n for u in users(x)])", "len([u for u in users(x) if u is Relu(_)]) == 0",
        "all([rank(u) == rank(x) for u in users(x)])", "users(x)[0] == n",
        "all([dtype(u) == dtype(users(x)[0]) for u in users(x)])",
        "not any([u is Relu(Neg(_)) or operands(u)[0] != x for u in users(x)])"}) {
    const Graph graph =
        ExpectLinear(Cat("rule r { n @ Elu(x, ..) where ", condition, " => Tanh(x) }"),
                     [](int n) { return Fan(n, Elu); });
    EXPECT_EQ(Count(graph, "Tanh"), kLarge) << condition;
  }
}

TEST(Scaling, AnswersAboutUsersFollowTheRewrites) {
  const std::string fan = Fan(100, Elu);
  const auto rewrites = [&](std::string_view condition, std::string_view result) {
    return Measure(Cat("rule r { n @ Elu(x, ..) where ", condition, " => ", result, " }"), fan)
        .rewrites;
  };
  EXPECT_EQ(rewrites("len([u for u in users(x) if u is Elu(..)]) > 60", "Tanh(x)"), 40);
  EXPECT_EQ(rewrites("len(users(x)) < 110", "Add(Neg(x), Abs(x))"), 10);
  EXPECT_EQ(rewrites("all([u is Elu(..) for u in users(x)])", "Tanh(x)"), 1);
  EXPECT_EQ(rewrites("users(x)[2].alpha < 30", "Tanh(x)"), 26);
  EXPECT_EQ(rewrites("any([u is Elu(..) and u.alpha > users(x)[0].alpha + 90 for u in users(x)])",
                     "Tanh(x)"),
            9);
  EXPECT_EQ(rewrites("users(x)[-3] is Elu(..)", "Tanh(x)"), 3);
  EXPECT_EQ(rewrites("any([u is Elu(..) and u.alpha > n.alpha + 50 for u in users(x)])", "Neg(x)"),
            49);
}

TEST(Scaling, AUserWhoseOtherOperandChangesIsAskedAgain) {
  const auto user = [](int i) {
    return i == 70 ? "Sub(x, Abs(f32[](2)))" : Cat("Sub(x, ", i, ".0)");
  };
  EXPECT_EQ(Measure("rule r { Sub(x, const c) where all([u is Sub(_, const _) or u is Add(_, _) "
                    "for u in users(x)]) => Add(x, -c) } rule s { Abs(const c) => abs(c) }",
                    Fan(100, user))
                .rewrites,
            101);
}

// In each graph one user of 100 fails the condition, until `s` has fired two nodes away from it.
TEST(Scaling, AUserIsAskedAgainWhenWhatItsAnswerReadChanges) {
  const auto rewrites = [](std::string_view condition, std::string_view rule, const Line& value) {
    return Measure(Cat("rule r { Sub(x, y) where all([not u is Sub(_, _) or ", condition,
                       " for u in users(x)]) => Div(x, y) } rule s { ", rule, " }"),
                   Fan(100, value))
        .rewrites;
  };
  const auto above = [](int i) { return Cat("Sub(x, Neg(", i == 99 ? "Sin" : "Cos", "(x)))"); };
  for (const char* condition : {"u is Sub(_, Neg(Cos(_)))", "operands(u)[1] is Neg(Cos(_))",
                                "operands(producer(operands(u)[1]))[0] is Cos(_)"})
    EXPECT_EQ(rewrites(condition, "Sin(x) => Cos(x)", above), 101) << condition;
  const auto below = [](int i) { return Cat(i == 99 ? "Sin" : "Cos", "(Sub(x, ", i, ".0))"); };
  EXPECT_EQ(rewrites("users(u)[0] is Cos(_)", "Sin(x) => Cos(x)", below), 101);
}

TEST(Scaling, AnOutputHasUnknownUsersHoweverManyThereAre) {
  const auto user = [](int i) { return Cat("Elu(y99, alpha: ", i + 2, ".0)"); };
  const std::string text = Cat("graph (x: f32[4]) { y99 = Neg(x)\n",
                               Repeated(99, [&](int i) { return Cat('y', i, " = ", user(i)); }),
                               " return ", Names('y', 100), " }");
  EXPECT_EQ(Measure("rule r { Elu(x, ..) where not len(users(x)) == 1 => Tanh(x) }", text).rewrites,
            0);
}

TEST(Scaling, OneScaledValueUnderManyProducts) {
  const auto product = [](int i) { return Cat("MatMul(scaled, f32[4, 1](", i + 1, "))"); };
  const auto graph = [&](int n) { return Fan(n, product, "scaled = Mul(x, 0.5)"); };
  EXPECT_EQ(Count(ExpectLinear("", graph), "Mul"), 0);
}

TEST(Scaling, ASpliceIsMadeEverywhereAtOnceAndKeepsTheOrder) {
  const auto operand = [](int i) { return i % 3 == 1 ? Elu(i) : Cat("Neg(Neg(", Elu(i), "))"); };
  const auto sum = [&](int n) { return Joined("Sum", n, operand); };
  const Graph graph =
      ExpectLinear("rule r { Sum(a..., Neg(Neg(x)), b...) => Sum(a..., x, b...) }", sum);
  EXPECT_EQ(Alphas(graph, "Sum"), Rising(kLarge));
  ExpectLinear("rule r { Sum(a..., Neg(x), b...) where rank(x) == 7 => Sum(a..., x, b...) }", sum);
}

TEST(Scaling, ARuleThatReadsItsListsOrChangesTheNodeIsNoSplice) {
  const std::string join =
      Joined("Concat", 40, [](int i) { return Cat("Neg(", Elu(i), ')'); }, ", axis: 0");
  const auto negs_left = [&](std::string_view rest) {
    return Count(
        Measure(Cat("rule r { Concat(a..., Neg(x), b..., axis: k) ", rest, " }"), join).graph,
        "Neg");
  };
  EXPECT_EQ(negs_left("where len(b) < 5 => Concat(a..., x, b..., axis: k)"), 35);
  EXPECT_EQ(negs_left("=> Concat(a..., x, b..., axis: k)"), 0);
  const std::string sum = Joined("Sum", 40, [](int i) { return Cat("Neg(", Elu(i), ')'); });
  EXPECT_EQ(
      Count(Measure("rule r { Sum(a..., Neg(x), b...) => Max(a..., x, b...) }", sum).graph, "Neg"),
      39);
}

TEST(Scaling, AWideNodeIsNotBuiltAnewWithoutEnd) {
  const auto program = ProgramFrom(R"(target onnx
    rule absorb { Neg(Sum(parts...)) where len(parts) > 0 => Sum(parts...) })");
  const auto sum_under = [&](int negs) {
    const std::string sum = Cat("Sum(", Repeated(100'000, [](int) { return "x"; }, ", "), ')');
    Graph graph = GraphFrom(
        Chain(sum, negs, [](const std::string& v, int) { return Cat("Neg(", v, ')'); }), program);
    const RewriteReport report = Must(RewriteWith(*program, graph));
    return std::pair(Count(graph, "Neg"), report.rules[0].first_refusal);
  };
  EXPECT_EQ(sum_under(3).first, 0);
  const auto [negs_left, refusal] = sum_under(45);
  EXPECT_GT(negs_left, 0);
  EXPECT_THAT(refusal, ::testing::HasSubstr("very many operands"));
}

TEST(Scaling, AppendsAreMadeAtOnceAndKeepTheOrder) {
  const auto sums = [](int n) {
    return Chain(Cat("Sum(", Elu(0), ')'), n - 1,
                 [](auto& v, int i) { return Cat("Add(", v, ", ", Elu(i + 1), ')'); });
  };
  std::vector<int> alphas = Rising(kLarge);
  EXPECT_EQ(Alphas(ExpectLinear("rule r { Add(Sum(xs...), y) => Sum(xs..., y) }", sums), "Sum"),
            alphas);
  std::ranges::reverse(alphas);
  EXPECT_EQ(Alphas(ExpectLinear("rule r { Add(Sum(xs...), y) => Sum(y, xs...) }", sums), "Sum"),
            alphas);
}

TEST(Scaling, NestedConcatsMergeInPairs) {
  const auto nested = [](int n) {
    return Chain(Elu(0), n - 1,
                 [](auto& v, int i) { return Cat("Concat(", v, ", ", Elu(i + 1), ", axis: 0)"); });
  };
  EXPECT_EQ(Alphas(ExpectLinear("", nested), "Concat"), Rising(kLarge));
}

TEST(Scaling, ASequenceIsIndexedManyTimes) {
  const auto graph = [](int n) {
    return Fan(
        n, [](int i) { return Cat("SequenceAt(s, i64[](", i, "))"); },
        Cat("s = SequenceConstruct(", Repeated(n, Elu, ", "), ')'));
  };
  EXPECT_EQ(Count(ExpectLinear("", graph), "SequenceAt"), 0);
}

TEST(Scaling, RulesAndMergingFeedEachOtherWithoutRoundsOverTheGraph) {
  const auto taps = [](int n) {
    return Fan(
        n, [](int i) { return Cat("Transpose(v", i + 1, ", perm: [1, 0])"); },
        Cat("v0 = Sin(x)\n",
            Repeated(n, [](int i) { return Cat('v', i + 1, " = Tanh(v", i, ')'); })));
  };
  EXPECT_EQ(Count(ExpectLinear("", taps), "Transpose"), 1);
}

TEST(Scaling, ConditionsComeTrueFromTheEndOfAChain) {
  const auto chain = [](int n) {
    return Chain("Sin(x)", n, [](auto& v, int) { return Cat("Abs(", v, ')'); });
  };
  const Graph graph = ExpectLinear(
      "rule r { n @ Abs(x) where all([u is Tanh(_) for u in users(n)]) => Tanh(x) }", chain);
  EXPECT_EQ(Count(graph, "Abs"), 0);
}

TEST(Scaling, DeepCallsAreCopiedOnce) {
  const auto calls = [](int n) {
    const auto callee = [](int i) { return i == 0 ? "Neg" : Cat(R"("local"."F)", 1000 + i, '"'); };
    return Cat(R"(target onnx graph (x: f32[4]) opset 17, "local" 1 { y = )", callee(n),
               "(x) return y }\n", Repeated(n, [&](int i) {
                 return Cat("function ", callee(i + 1), R"( (a) opset 17, "local" 1 { b = )",
                            callee(i), "(Tanh(a)) return b }");
               }));
  };
  const Graph graph = ExpectLinear("pipeline default { phase inline_functions }", calls);
  EXPECT_EQ(graph.node_count(), kLarge + 1);
}

TEST(Scaling, OriginsThatManyNodesShareAreListedOnce) {
  // The Sins merge, and then each Elu takes that one in.
  const auto program = ProgramFrom(
      "target onnx rule r { n @ Elu(shared Sin(x), ..) => Cos(n(x)) } "
      "pipeline default { phase merge_common_subexpressions phase r }");
  const auto elu = [](int i) { return Cat("Elu(Sin(x), alpha: ", i + 2, ".0)"); };
  for (const std::string& text : {Fan(kLarge, elu), Fan(kLarge, [](int) { return "Sin(x)"; })}) {
    Graph graph = GraphFrom(text, program);
    const int64_t nodes = graph.node_count();
    OriginLog log;
    Must(RewriteWith(*program, graph, {.observers = {&log}}));
    std::multiset<NodeId> listed;
    for (const std::vector<NodeId>& origins : log.Resolve(graph)) {
      EXPECT_TRUE(std::ranges::is_sorted(origins));
      listed.insert(origins.begin(), origins.end());
    }
    EXPECT_LT(std::ssize(listed), 80 * kLarge);
    EXPECT_EQ(std::ssize(std::set(listed.begin(), listed.end())), nodes);
  }
}

}  // namespace
}  // namespace graft::testing
