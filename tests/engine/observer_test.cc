// Watching a run: observers, the profile, origins, and another order of visits.
#include "engine/run/observer.h"

#include <gmock/gmock.h>

#include "dsl/graph/graph_text.h"
#include "engine/run/origins.h"
#include "engine/run/profile.h"
#include "engine/run/session.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

std::string Names(const Graph& graph, std::span<const NodeId> nodes) {
  return Join(nodes, " ", [&](NodeId node) { return graph.name(graph.output(node, 0)); });
}

struct Diary final : Observer {
  void PhaseBegins(Session& /*session*/, const Plan::Phase& /*phase*/) override {
    lines.emplace_back("phase");
  }
  void Rewrote(Session& session, const RewriteEvent& event) override {
    const Graph& graph = session.graph();
    lines.push_back(Cat(event.index, ' ', event.transform.name, ": ", Names(graph, event.matched),
                        " -", event.erased.size(), " +", event.built.size()));
    if (stop) session.Stop(*stop);
  }
  void Missed(Session& /*session*/, const Transform& rule, NodeId /*root*/,
              const absl::Status& refusal) override {
    if (!refusal.ok()) lines.push_back(Cat(rule.name, " refused"));
  }
  void TookBack(Session& /*session*/, size_t kept, TakenBack why) override {
    lines.push_back(Cat(why == TakenBack::kToBeRedone ? "redo from " : "back to ", kept));
  }

  std::optional<absl::Status> stop;
  std::vector<std::string> lines;
};

constexpr std::string_view kGuarded = R"(target onnx
  rule sink { Abs(Neg(x)) => Neg(Abs(x)) }
  rule cancel { Neg(Neg(x)) => x }
  pipeline default { phase sink, cancel keep if fewer Neg })";
constexpr std::string_view kTwoPatches = R"(graph (x: f32[2], w: f32[2]) {
  a = Neg(x) b = Abs(a) y = Exp(b) c = Neg(w) d = Neg(c) z = Exp(d) return y, z })";

TEST(Observer, HearsOfRewritesAndOfThoseTakenBack) {
  const auto program = ProgramFrom(kGuarded);
  Graph graph = GraphFrom(kTwoPatches, program);
  Diary diary;
  Profile profile;
  Must(RewriteWith(*program, graph, {.observers = {&diary, &profile}}));
  EXPECT_THAT(diary.lines, ElementsAre("phase", "0 sink: b a -2 +2", "1 cancel: d c -2 +0",
                                       "redo from 0", "0 cancel: d c -2 +0"));
  const std::vector<Profile::Entry> entries = profile.Entries();
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(entries[1].transform->name, "cancel");
  EXPECT_EQ(entries[1].attempts, 2);
  EXPECT_EQ(entries[1].matches, 2);
  EXPECT_EQ(entries[1].taken_back, 1);
}

TEST(Observer, HearsOfRefusals) {
  const auto program = ProgramFrom("target onnx rule widen { Abs(x) => Cast(x, to: F64) }");
  Graph graph = GraphFrom("graph (x: f32[2]) { y = Abs(x) return y }", program);
  Diary diary;
  Must(RewriteWith(*program, graph, {.observers = {&diary}}));
  EXPECT_THAT(diary.lines, ElementsAre("phase", "widen refused"));
}

TEST(Observer, StopsTheRunWhereItStands) {
  const auto program = ProgramFrom(kGuarded);
  Graph graph = GraphFrom(kTwoPatches, program);
  Diary diary;
  diary.stop = absl::OkStatus();
  EXPECT_TRUE(Must(RewriteWith(*program, graph, {.observers = {&diary}})).stopped_early);
  EXPECT_THAT(PrintGraph(graph), AllOf(HasSubstr("Abs(x)"), HasSubstr("d = Neg(c)")));

  diary.stop = absl::CancelledError("enough");
  EXPECT_EQ(RewriteWith(*program, graph, {.observers = {&diary}}).status(), *diary.stop);
}

std::vector<std::string> OriginsAfter(std::string_view rules, std::string_view text) {
  const auto program = ProgramFrom(rules);
  Graph graph = GraphFrom(text, program);
  OriginLog log;
  Must(RewriteWith(*program, graph, {.observers = {&log}}));
  std::vector<std::string> lines;
  NodeId node(0);
  for (const std::vector<NodeId>& origins : log.Resolve(graph)) {
    if (!origins.empty()) lines.push_back(Cat(graph.op(node).name, ": ", Names(graph, origins)));
    ++node.index;
  }
  return lines;
}

TEST(Origins, GatherOverSeveralRewrites) {
  EXPECT_THAT(OriginsAfter("target onnx rule r { Abs(Neg(x)) => Abs(x) } "
                           "rule s { Sqrt(Abs(x)) => Erf(x) }",
                           "graph (x: f32[2]) { a = Neg(x) b = Neg(a) c = Abs(b) d = Sqrt(c) "
                           "y = Exp(d) return y }"),
              UnorderedElementsAre("Erf: a b c d", "Exp: y"));
}

TEST(Origins, StayWithNodesThatOnlyPassEachOther) {
  EXPECT_THAT(OriginsAfter("target onnx rule r { Sin(Neg(x)) => Neg(Sin(x)) }",
                           "graph (x: f32[2]) { a = Neg(x) b = Sin(a) c = Sin(b) return c }"),
              UnorderedElementsAre("Sin: b", "Sin: c", "Neg: a"));
}

TEST(Origins, GoToTheTwinThatStays) {
  EXPECT_THAT(OriginsAfter("target onnx pipeline default { phase merge_common_subexpressions }",
                           "graph (x: f32[2]) { a = Sin(x) b = Sin(x) y = Add(a, b) return y }"),
              UnorderedElementsAre("Sin: a b", "Add: y"));
}

TEST(Origins, ForgetWhatWasTakenBack) {
  EXPECT_THAT(OriginsAfter(kGuarded, kTwoPatches),
              UnorderedElementsAre("Neg: a", "Abs: b", "Exp: y", "Exp: z"));
}

TEST(Shuffle, ExposesRulesThatDependOnTheOrder) {
  const auto program = ProgramFrom("target onnx rule pair { Sin(Sin(x)) => Cos(x) }");
  const auto result = [&](uint64_t seed) {
    Graph graph =
        GraphFrom("graph (x: f32[2]) { a = Sin(x) b = Sin(a) c = Sin(b) return c }", program);
    Must(RewriteWith(*program, graph, {.shuffle = seed}));
    return PrintGraph(graph);
  };
  std::set<std::string> results;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    results.insert(result(seed));
    EXPECT_EQ(result(seed), result(seed));
  }
  EXPECT_THAT(results, UnorderedElementsAre(HasSubstr("c = Cos(a)"), HasSubstr("c = Sin(b)")));
}

}  // namespace
}  // namespace graft::testing
