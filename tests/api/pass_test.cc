// A host's passes, whose changes are rewrites like any other.
#include <stdexcept>

#include "tests/api/support.h"

namespace graft::api_testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Values = absl::StatusOr<std::vector<Value>>;
using Make = std::function<Values(PassContext&, GraphBuilder&, Node)>;

constexpr char kGraph[] = "graph (x: f32[2]) { a = Neg(x) b = Abs(a) y = Neg(b) return y }";

// Returns rules whose pass `mine` replaces each Neg by what `make` gives.
RuleSet ReplacingNeg(const Make& make, const std::string& more = "") {
  Hooks hooks;
  hooks.AddPass("mine", [make](PassContext& pass) {
    for (const Graph graph : pass.graphs()) {
      for (const Node node : graph.nodes()) {
        if (node.op() != "Neg") continue;
        pass.Replace(node, [&](GraphBuilder& builder) { return make(pass, builder, node); });
      }
    }
    return absl::OkStatus();
  });
  return Rules("pass mine\n" + more, hooks);
}

Values AsMul(PassContext& /*pass*/, GraphBuilder& builder, Node neg) {
  return builder.AddNode({.op = "Mul", .operands = {neg.operand(0)}, .params = {{"B", -1}}})
      .value()
      .results();
}

TEST(Pass, ItsChangesAreCountedHeardAndChecked) {
  Model model = Parse(ReplacingNeg(AsMul), kGraph);
  std::vector<std::string> heard;
  const auto listen = [&](const Rewrite& rewrite) {
    heard.push_back(rewrite.rule + ' ' + rewrite.removed.at(0).label() + ' ' +
                    rewrite.added.at(0).op());
  };
  const ApplyOptions options = {
      .only = {"mine"}, .track_origins = true, .on_rewrite = listen, .check = CheckOptions()};
  const Report report = Apply(model, options).value();
  EXPECT_EQ(report.rules.at(0).rewrites, 2);
  EXPECT_THAT(heard, ElementsAre("mine a Mul", "mine y Mul"));
  EXPECT_TRUE(report.check->accepted);
  EXPECT_THAT(Ops(model), ElementsAre("Mul", "Abs", "Mul"));
  EXPECT_EQ(model.graph().outputs()[0].value.name(), "y");
  EXPECT_THAT(Ops(model.graph().nodes()[0].origins()), ElementsAre("Neg"));
}

TEST(Pass, TheRunsLimitsHoldForIt) {
  const RuleSet rules = ReplacingNeg(AsMul, "pipeline guarded { phase mine keep if fewer Mul }");
  const auto after = [&rules](const ApplyOptions& options) {
    Model model = Parse(rules, kGraph);
    EXPECT_TRUE(Apply(model, options).ok());
    return Ops(model);
  };
  EXPECT_THAT(after({.only = {"mine"}, .skip_nodes = {"a"}}), ElementsAre("Neg", "Abs", "Mul"));
  EXPECT_THAT(after({.only = {"mine"}, .max_rewrites = 1}), ElementsAre("Mul", "Abs", "Neg"));
  const auto unheard = [](const Rewrite&) { ADD_FAILURE() << "it was taken back"; };
  EXPECT_THAT(after({.pipeline = "guarded", .on_rewrite = unheard}),
              ElementsAre("Neg", "Abs", "Neg"));
}

TEST(Pass, ABadReplacementIsRefused) {
  const std::pair<Make, const char*> kCases[] = {
      {[](auto&, GraphBuilder& builder, Node neg) -> Values {
         return builder.AddNode({.op = "Shape", .operands = {neg.operand(0)}})->results();
       },
       "i64[1] instead of f32[2]"},
      {[](auto&, GraphBuilder& builder, Node neg) -> Values {
         return builder.AddNode({.op = "Abs", .operands = {neg.result()}})->results();
       },
       "cycle"},
      {[](auto&, auto&, Node) -> Values { return std::vector<Value>(); }, "0 values for 1 result"},
      {[](auto&, GraphBuilder& builder, Node) -> Values {
         return builder.AddInput("z", {DType::kF32}).status();
       },
       "cannot change the inputs"},
      {[](auto&, GraphBuilder& builder, Node neg) -> Values {
         EXPECT_TRUE(builder.BeginSubgraph().ok());
         return neg.operands();
       },
       "not been ended"}};
  for (const auto& [make, reason] : kCases) {
    Model model = Parse(ReplacingNeg(make), kGraph);
    const std::string before = Text(model);
    const Report report = Apply(model, {.only = {"mine"}}).value();
    EXPECT_EQ(report.rules.at(0).refusals, 2);
    EXPECT_THAT(report.rules.at(0).first_refusal, HasSubstr(reason));
    EXPECT_EQ(Text(model), before);
  }
  Model model =
      Parse(ReplacingNeg([](auto&, auto&, Node) -> Values { return NoAnswer("no"); }), kGraph);
  EXPECT_TRUE(Apply(model, {.only = {"mine"}})->rules.empty());
}

TEST(Pass, AFailureEndsTheRunAndLeavesTheModelWhole) {
  const Model other = Parse(BuiltIn(), kGraph);
  const std::pair<Make, const char*> kCases[] = {
      {[](PassContext& pass, GraphBuilder& builder, Node neg) -> Values {
         EXPECT_TRUE(AsMul(pass, builder, neg).ok());
         throw std::runtime_error("oops");
       },
       "in `mine`: the pass threw: oops"},
      {[](PassContext& pass, GraphBuilder& builder, Node neg) {
         EXPECT_FALSE(pass.Erase(neg));
         return AsMul(pass, builder, neg);
       },
       "a change within a change"},
      {[&other](auto&, auto&, Node) -> Values { return other.graph().inputs(); },
       "not in the graph"}};
  for (const auto& [make, message] : kCases) {
    Model model = Parse(ReplacingNeg(make), kGraph);
    const std::string before = Text(model);
    EXPECT_THAT(Apply(model, {.only = {"mine"}}).status(),
                Fails(absl::StatusCode::kInternal, message));
    EXPECT_EQ(Text(model), before);
  }
  Hooks hooks;
  hooks.AddPass("mine", [](PassContext&) { return absl::UnknownError("tired"); });
  Model model = Parse(Rules("pass mine", hooks), kGraph);
  EXPECT_THAT(Apply(model, {.only = {"mine"}}).status(),
              Fails(absl::StatusCode::kInternal, "the pass failed: tired"));
}

TEST(Pass, ErasesOnlyWhatIsUnusedAndHidesNoBuiltInPass) {
  Hooks hooks;
  hooks.AddPass("inline_functions", [](PassContext& pass) {
    for (const Node node : pass.graphs()[0].nodes()) pass.Erase(node);
    return absl::OkStatus();
  });
  Model model = Parse(Rules("pass sweep = inline_functions()", hooks),
                      "graph (x: f32[2]) { a = Exp(x) b = Sin(a) y = Abs(x) return y }");
  EXPECT_EQ(Apply(model, {.only = {"inline_functions"}})->rewrites, 0);
  EXPECT_EQ(Apply(model, {.only = {"sweep"}})->rewrites, 1);
  EXPECT_THAT(Ops(model), ElementsAre("Abs"));
}

}  // namespace
}  // namespace graft::api_testing
