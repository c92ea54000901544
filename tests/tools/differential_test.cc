// The default pipelines keep the results of random graphs, by our own evaluator, and a second run
// finds nothing to do. The graphs are those of the rules' tests, hits and near misses alike, with
// other shapes, types, parameters and opsets, and with inner values as further outputs.
#include <map>

#include <gmock/gmock.h>

#include "driver/rules.h"
#include "driver/selection.h"
#include "dsl/graph/graph_text.h"
#include "tests/support/support.h"
#include "tools/verify/choose_rules.h"
#include "tools/verify/fire.h"
#include "tools/verify/rule_under_test.h"

namespace graft::verify {
namespace {

using testing::Must;

constexpr int kGraphsPerSite = 6;

void ShareAValue(Sample& sample, Random& random) {
  const int value = sample.nodes[random.Below(sample.nodes.size())].first_output;
  if (std::ranges::count(sample.outputs, value) == 0) sample.outputs.push_back(value);
}

class Differential : public ::testing::Test {
 protected:
  static Loaded LoadWithTests() {
    LoadRequest request = StandardRequest({});
    request.tests = LoadRequest::Tests::kBuiltIn;
    Diagnostics diagnostics;
    return Must(Load(request, diagnostics));
  }

  void Vary(RuleUnderTest& under_test, int site) {
    Random random(Key{} / under_test.summary.rule.name / site);
    OptionStats stats;
    Choices plain({}, random, stats);
    plain.PreferSimplest();
    under_test.Generate(site, plain);
    const std::vector<Decision>& decisions = plain.trace().decisions;
    for (int i = 0; i < kGraphsPerSite && !decisions.empty(); ++i) {
      Choices choices(plain.trace(), random, stats);
      for (int changes = 0; changes < i; ++changes)
        choices.Change(decisions[random.Below(decisions.size())]);
      std::optional<Sample> sample = under_test.Generate(site, choices).sample;
      if (!sample) continue;
      if (random.Chance(0.3)) ShareAValue(*sample, random);
      Compare(*sample);
    }
  }

  void Compare(const Sample& sample) {
    const auto [entry, is_new] = plans_.try_emplace(sample.dialect);
    if (is_new) entry->second = Must(ChoosePlan(*loaded_.program, *sample.dialect, {}));
    Graph graph = ToGraph(sample);
    if (Must(Rewrite(graph, entry->second)).rewrites == 0) return;
    const Judgement judgement = Judge(sample, graph);
    EXPECT_NE(judgement.kind, Judgement::kDifferent) << judgement.detail << '\n'
                                                     << PrintGraph(ToGraph(sample, true));
    EXPECT_EQ(Must(Rewrite(graph, entry->second)).rewrites, 0) << PrintGraph(ToGraph(sample));
    if (judgement.kind == Judgement::kSame) ++agreeing_[sample.dialect->name];
  }

  const Loaded loaded_ = LoadWithTests();
  std::map<const Dialect*, Plan> plans_;
  std::map<std::string, int> agreeing_;  // Rewritten graphs, by dialect.
};

TEST_F(Differential, TheDefaultPipelinesKeepResultsAndFinish) {
  const std::vector<const Rule*> rules = Must(ChooseRules(*loaded_.program, false, {}));
  const std::vector<std::vector<Sample>> tests = TestsOf(rules, loaded_.tests);
  for (size_t i = 0; i < rules.size(); ++i) {
    // A rule for every dialect is tried at each node of every test, which adds only repeats.
    if (rules[i]->target == nullptr) continue;
    const RuleSummary summary(*rules[i]);
    const std::vector<Case> sites = SitesIn(summary, tests[i]);
    RuleUnderTest under_test = {CatalogOf(loaded_.program), summary, sites};
    for (int site = 0; site < sites.size(); ++site) Vary(under_test, site);
  }
  for (const char* dialect : {"onnx", "tfl", "tf"}) EXPECT_GT(agreeing_[dialect], 200) << dialect;
}

}  // namespace
}  // namespace graft::verify
