// Seeded properties of `why` and `match`, on random rules and graphs. tests/why/ has their words.
#include "tools/explain/why.h"

#include <gmock/gmock.h>

#include "driver/selection.h"
#include "dsl/graph/graph_text.h"
#include "engine/run/session.h"
#include "tests/support/random_programs.h"
#include "tests/support/support.h"
#include "tools/query/match.h"

namespace graft::testing {
namespace {

constexpr int kSeeds = 6;

// Where the rewriter itself would fire the rule.
std::vector<NodeId> FiringRoots(Graph& graph, const Rule& rule) {
  std::vector<NodeId> roots;
  for (NodeId node(0); node.index < graph.node_limit(); ++node.index) {
    Session session(graph, {});
    Session::Checkpoint checkpoint = session.Begin();
    if (!graph.IsExit(node) && session.Try(rule, node)) roots.push_back(node);
    session.TakeBack(checkpoint, TakenBack::kNotCheaper);
  }
  return roots;
}

TEST(Why, AgreesWithTheRewriterAndLeavesTheGraphAsItWas) {
  size_t firings = 0;
  size_t misses = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    RandomPrograms random(seed);
    const auto program = ProgramFrom(random.Rules(25, "=> x"));
    const std::string source = random.Graph(60);
    Graph graph = GraphFrom(source, program);
    const std::string text = PrintGraph(graph);
    const Plan plan = Must(ChoosePlan(*program, graph.dialect(), {.has_own_files = true}));
    Graph copy = GraphFrom(source, program);
    const RewriteReport report = Must(Rewrite(copy, plan));

    for (const Rule* rule : plan.phases[0].rules) {
      SCOPED_TRACE(Cat("seed ", seed, ": ", rule->pattern->span.text()));
      std::vector<NodeId> roots;
      const WhyReport as_read = Must(Why(graph, *rule));
      for (const Firing& firing : as_read.fired) roots.push_back(firing.root.node);
      EXPECT_EQ(roots, FiringRoots(graph, *rule));

      const WhyReport run = Must(Why(graph, *rule, {&plan}));
      const auto count = std::ranges::find(report.rules, rule, &RewriteReport::RuleCount::rule);
      EXPECT_EQ(run.fired.size(), count == report.rules.end() ? 0 : count->rewrites);
      for (const MissGroup& group : run.misses) {
        EXPECT_NE(group.first.message, "");
        EXPECT_NE(group.first.span.file, nullptr);
        // One phase without a cost guard leaves no match behind.
        EXPECT_THAT(group.first.reason,
                    ::testing::Not(::testing::AnyOf(Reason::kTooEarly, Reason::kTakenBack)));
      }
      firings += run.fired.size();
      misses += run.misses.size();
    }
    EXPECT_EQ(PrintGraph(graph), text);
    EXPECT_FALSE(graph.modified());
  }
  EXPECT_GT(firings, 20);
  EXPECT_GT(misses, 200);
}

TEST(Match, FindsWhatARuleOfThatPatternWouldRewrite) {
  RandomPrograms random(0);
  const auto program = ProgramFrom(random.Rules(25, "=> x"));
  Graph graph = GraphFrom(random.Graph(100), program);
  size_t found = 0;
  for (const Rule& rule : program->rules) {
    if (rule.built_in) continue;
    const std::string_view after_name = rule.span.file->text.substr(rule.span.end);
    const size_t begin = after_name.find('{') + 1;
    const std::string_view pattern = after_name.substr(begin, after_name.find("=>") - begin);
    const Query query = Must(CompileQuery(*program, graph.dialect(), pattern));
    std::vector<NodeId> roots;
    for (const QueryMatch& match : Must(FindMatches(graph, query)))
      roots.push_back(match.root.node);
    EXPECT_THAT(roots, ::testing::IsSupersetOf(FiringRoots(graph, rule))) << pattern;
    found += roots.size();
  }
  EXPECT_GT(found, 20);
}

}  // namespace
}  // namespace graft::testing
