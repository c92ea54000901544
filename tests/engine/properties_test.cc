// Seeded properties of the matcher and the rewriter, on random rules and graphs.
#include <gmock/gmock.h>

#include "dsl/graph/graph_text.h"
#include "engine/ir/order.h"
#include "engine/match/binder.h"
#include "engine/match/labeler.h"
#include "tests/support/random_programs.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

constexpr int kSeeds = 25;

std::vector<const Rule*> OwnRules(const Program& program) {
  std::vector<const Rule*> rules;
  for (const Rule& rule : program.rules) {
    if (!rule.built_in) rules.push_back(&rule);
  }
  return rules;
}

// All that can be seen of a graph, down to the order of each value's uses.
std::string Snapshot(const Graph& graph) {
  std::string text = Cat(PrintGraph(graph), graph.node_limit(), ' ', graph.value_limit(), ' ',
                         graph.use_limit(), ' ', graph.node_count());
  for (const ValueId value : graph.AllValueIds()) {
    Append(text, '\n', graph.name(value), graph.value(value).erased ? " erased:" : ":");
    for (const UseId use : graph.uses(value)) Append(text, ' ', use.index);
  }
  for (const NodeId node : graph.AllNodeIds()) Append(text, ' ', graph.node(node).level);
  return text;
}

TEST(Automaton, FindsExactlyWhatTheBinderAloneFinds) {
  int matches = 0;
  int pairs = 0;
  int let_through = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    RandomPrograms random(seed);
    const auto program = ProgramFrom(random.Rules(60, "=> x"));
    Graph graph = GraphFrom(random.Graph(150), program);
    const std::vector<const Rule*> rules = OwnRules(*program);
    const Automaton automaton(rules);
    Labeler labeler(automaton, graph);
    Facts facts(graph);
    Frame frame;
    Binder binder(facts, frame);
    for (const NodeId node : OrderedNodes(graph, Graph::kMain)) {
      const std::span<const uint32_t> candidates = labeler.Candidates(node);
      for (uint32_t rule = 0; rule < rules.size(); ++rule) {
        facts.budget().Renew();
        const bool is_match = binder.Search(*rules[rule], node, 1, [] { return true; });
        const bool is_candidate = std::ranges::count(candidates, rule) > 0;
        ASSERT_TRUE(is_candidate || !is_match)
            << "seed " << seed << ": " << rules[rule]->pattern->span.text() << " at "
            << graph.Describe(node);
        matches += is_match;
        let_through += is_candidate;
        ++pairs;
      }
    }
  }
  EXPECT_GT(matches, 5000);
  EXPECT_LT(let_through, pairs / 5);  // A filter that let all through would pass the above.
}

// With a probe, the binder passes over no alternative, operand order or split of a group.
TEST(Binder, SkipsOnlyWaysThatFail) {
  struct Listener final : Probe {
    bool Missed(const Mismatch& /*mismatch*/) override { return false; }
    void Backtracked(size_t /*open_choices*/) override {}
  } listener;
  size_t matches = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    RandomPrograms random(seed);
    const auto program = ProgramFrom(random.Rules(40, "=> x"));
    Graph graph = GraphFrom(random.Graph(100), program);
    Facts facts(graph);
    Frame frame;
    Binder binder(facts, frame);
    const auto all_matches = [&](const Rule& rule, Probe* probe) {
      std::vector<std::vector<UseId>> found;
      binder.set_probe(probe);
      for (const NodeId node : graph.Nodes()) {
        facts.budget().Renew();
        binder.Search(rule, node, 1, [&] {
          found.emplace_back();
          for (const Matched& match : binder.matched()) found.back().push_back(match.use);
          return false;
        });
      }
      return found;
    };
    for (const Rule* rule : OwnRules(*program)) {
      const auto found = all_matches(*rule, &listener);
      ASSERT_EQ(all_matches(*rule, nullptr), found) << rule->pattern->span.text();
      matches += found.size();
    }
  }
  EXPECT_GT(matches, 3000);
}

TEST(Rewriter, LeavesNothingThatTheBinderAloneWouldFind) {
  int64_t rewrites = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    RandomPrograms random(seed);
    const auto program = ProgramFrom(random.Rules(12, "=> x"));
    Graph graph = GraphFrom(random.Graph(300), program);
    rewrites += Must(RewriteWith(*program, graph)).rewrites;
    EXPECT_EQ(Must(RewriteWith(*program, graph, {.unfiltered = true})).rewrites, 0)
        << "seed " << seed;
    EXPECT_NO_THROW(GraphFrom(PrintGraph(graph), program)) << "seed " << seed;
  }
  EXPECT_GT(rewrites, 500);
}

TEST(Rewriter, LeavesTheGraphAsItWasAfterARefusal) {
  // A false condition after nodes were built; an ill-formed node; a cycle, found after the edit.
  for (const char* tail :
       {"let n = Sum(Step(x), f(x)) where false => n", "=> Step(Flip(x), k: 1 / 2)",
        "also r @ Flip(x) => Sum(r, r) r => Step(r)"}) {
    int64_t refusals = 0;
    for (int seed = 0; seed < kSeeds / 2; ++seed) {
      RandomPrograms random(seed);
      const auto program = ProgramFrom(random.Rules(10, tail) + "fn f(v) = Diff(v, 2)");
      Graph graph = GraphFrom(random.Graph(80), program);
      const std::string before = Snapshot(graph);
      const RewriteReport report = Must(RewriteWith(*program, graph));
      for (const RewriteReport::RuleCount& count : report.rules) refusals += count.refusals;
      EXPECT_EQ(Snapshot(graph), before) << tail << ", seed " << seed;
      EXPECT_EQ(report.rewrites, 0) << tail << ", seed " << seed;
    }
    EXPECT_EQ(refusals > 0, !std::string_view(tail).ends_with("=> n")) << tail;
  }
}

TEST(Journal, TakesBackAnyRunOfRewrites) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    RandomPrograms random(seed);
    const auto program = ProgramFrom(random.Rules(12, "=> Diff(Step(x, k: 7), 3)"));
    Graph graph = GraphFrom(random.Graph(100), program);
    const std::string at_start = Snapshot(graph);
    Transaction transaction(graph);
    ASSERT_GT(Must(RewriteWith(*program, graph, {.max_rewrites = 1 + random.Below(20)})).rewrites,
              0);
    const std::string halfway = Snapshot(graph);
    const Graph::Mark middle = graph.Here();
    Must(RewriteWith(*program, graph, {.max_rewrites = 50}));
    EXPECT_EQ(Snapshot(graph.CopyAt(middle)), halfway) << "seed " << seed;
    graph.RollBack(middle);
    EXPECT_EQ(Snapshot(graph), halfway) << "seed " << seed;
    transaction.RollBack();
    EXPECT_EQ(Snapshot(graph), at_start) << "seed " << seed;
    EXPECT_NE(halfway, at_start);
  }
}

}  // namespace
}  // namespace graft::testing
