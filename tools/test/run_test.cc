#include "tools/test/run_test.h"

#include "dsl/graph/graph_text.h"
#include "engine/analysis/structure.h"
#include "engine/ir/regions.h"
#include "tools/compare/compare_results.h"

namespace graft {
namespace {

std::string Outcome(const Graph& graph, const RewriteReport& report) {
  std::string text = report.rewrites == 0 ? "no rule fired\n" : "";
  for (const RewriteReport::RuleCount& count : report.rules) {
    if (count.rewrites > 0)
      Append(text, count.rule->name, " fired ", Plural(count.rewrites, "time"), '\n');
    if (count.refusals > 0)
      Append(text, count.rule->name, " was refused at ", count.first_refusal, '\n');
  }
  if (report.rewrites == 0) return text;
  const std::string printed = PrintGraph(graph, {.brief = true});
  return Cat(text, "the result is ", printed.substr(printed.find("\n\n") + 2));
}

// An expectation shows the calls of functions. Their bodies are judged by their results.
Graph WithoutFunctions(const Graph& whole) {
  Graph graph = whole.Copy();
  for (const RegionId region : TopRegions(graph)) {
    if (region == Graph::kMain) continue;
    graph.EraseNode(graph.region(region).exit);
    for (const NodeId node : graph.Nodes(region)) graph.EraseNode(node);
  }
  return graph;
}

TestResult RunWith(const Plan& plan, const TestCase& test) {
  Graph original = test.graph();
  Graph graph = test.graph();
  absl::StatusOr<RewriteReport> report = Rewrite(graph, plan, {.verify = true});
  if (!report.ok()) return {Cat(report.status().message(), '\n')};
  TestResult result = {.report = *std::move(report)};

  const auto approximate = [](const RewriteReport::RuleCount& count) {
    return count.rewrites > 0 && IsApproximate(*count.rule);
  };
  if (std::ranges::any_of(result.report.rules, approximate)) {
    result.not_evaluated = "an approximate rule fired";
  } else if (result.report.rewrites > 0) {
    const Comparison comparison = CompareResults(original, graph);
    if (comparison.verdict == Comparison::kNotEvaluated) result.not_evaluated = comparison.detail;
    if (comparison.verdict == Comparison::kDifferent)
      Append(result.failure, "the results changed: ", comparison.detail, '\n');
  }
  Graph expected = test.expected ? test.expected() : std::move(original);
  Graph found = WithoutFunctions(graph);
  if (const std::optional<std::string> difference = StructuralDifference(found, expected)) {
    Append(result.failure,
           test.expected ? "the graph is not as expected: " : "the graph changed: ", *difference,
           '\n');
  }
  if (!result.passed()) result.failure += Outcome(graph, result.report);
  return result;
}

}  // namespace

Plan PlanOf(const TestCase& test) {
  return MakePlan({{.members = {test.apply.begin(), test.apply.end()}}}, {});
}

TestResult RunTest(const TestCase& test) { return RunWith(PlanOf(test), test); }

std::shared_ptr<const Plan> TestRunner::PlanFor(const TestCase& test) {
  const auto [entry, is_first] = plans_.try_emplace(test.apply.data());
  if (entry->second != nullptr) return entry->second;
  auto plan = std::make_shared<const Plan>(PlanOf(test));
  if (!is_first) entry->second = plan;
  return plan;
}

TestResult TestRunner::Run(const TestCase& test) { return RunWith(*PlanFor(test), test); }

}  // namespace graft
