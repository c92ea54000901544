// The matcher, the rewriter and the graph's memory, as the number of rules and of nodes grows.
#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <optional>

#include <benchmark/benchmark.h>

#include "bench/random_rules.h"
#include "bench/support.h"
#include "engine/match/labeler.h"
#include "engine/run/rewriter.h"

namespace graft::bench {
namespace {

struct Prepared {
  Prepared(const benchmark::State& state, RuleKind kind)
      : workload(RandomWorkload(kind, state.range(0), state.range(1))),
        program(ProgramFrom(workload.rules)),
        plan(PlanFor(*program, *program->catalog.FindDialect("toy"))) {}

  Graph NewGraph() const { return GraphFrom(workload.graph, program); }

  Workload workload;
  std::shared_ptr<const Program> program;
  Plan plan;
};

benchmark::Counter TimeFor(int64_t count) {
  return {static_cast<double>(count),
          benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

// The automaton alone, on every node.
void Matcher(benchmark::State& state, RuleKind kind) {
  const Prepared prepared(state, kind);
  const Graph graph = prepared.NewGraph();
  size_t candidates = 0;
  while (state.KeepRunning()) {
    Labeler labeler(*prepared.plan.phases[0].automaton, graph);
    candidates = 0;
    for (uint32_t node = 0; node < graph.node_limit(); ++node)
      candidates += labeler.Candidates(NodeId(node)).size();
  }
  state.counters["per_node"] = TimeFor(graph.node_count());
  state.counters["candidates"] = static_cast<double>(candidates);
}

void Rewriter(benchmark::State& state, RuleKind kind) {
  const Prepared prepared(state, kind);
  std::optional<Graph> graph;
  while (state.KeepRunning()) {
    state.PauseTiming();
    graph.emplace(prepared.NewGraph());
    state.ResumeTiming();
    state.counters["rewrites"] = static_cast<double>(Must(Rewrite(*graph, prepared.plan)).rewrites);
  }
  state.counters["per_node"] = TimeFor(state.range(1));
}

double ResidentBytes() {
  malloc_trim(0);
  double size = 0, resident = 0, of_files = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> of_files;
  return (resident - of_files) * getpagesize();
}

// The memory that a graph occupies, names included.
void Memory(benchmark::State& state) {
  const Prepared prepared(state, RuleKind::kLiterals);
  while (state.KeepRunning()) {
    const double before = ResidentBytes();
    const Graph graph = prepared.NewGraph();
    state.counters["bytes_per_node"] =
        (ResidentBytes() - before) / static_cast<double>(graph.node_count());
  }
}

void Sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"rules", "nodes"})->Unit(benchmark::kMillisecond)->Iterations(3);
  benchmark->ArgsProduct({{10, 1'000, 10'000}, {100'000}});
}

// NOLINTBEGIN(bugprone-throwing-static-initialization)
BENCHMARK_CAPTURE(Matcher, literals, RuleKind::kLiterals)->Apply(Sizes);
BENCHMARK_CAPTURE(Matcher, structure, RuleKind::kStructure)->Apply(Sizes);
BENCHMARK_CAPTURE(Rewriter, literals, RuleKind::kLiterals)->Apply(Sizes)->Args({1'000, 1'000'000});
BENCHMARK_CAPTURE(Rewriter, structure, RuleKind::kStructure)->Apply(Sizes);
BENCHMARK_CAPTURE(Rewriter, conditions, RuleKind::kConditions)->Apply(Sizes);
BENCHMARK_CAPTURE(Rewriter, arithmetic, RuleKind::kArithmetic)->Apply(Sizes);
BENCHMARK_CAPTURE(Rewriter, facts, RuleKind::kFacts)->Apply(Sizes);
BENCHMARK(Memory)->ArgsProduct({{10}, {70'000, 100'000, 1'000'000}})->Iterations(1);
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace
}  // namespace graft::bench
