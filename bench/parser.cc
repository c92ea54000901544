// Loading rules, and reading graph text.
#include <benchmark/benchmark.h>

#include "bench/random_rules.h"
#include "bench/support.h"
#include "driver/rules.h"

namespace graft::bench {
namespace {

// Parsing, checking and compiling, the built-in rules included.
void LoadOwnRules(benchmark::State& state) {
  const Workload workload = RandomWorkload(RuleKind::kLiterals, state.range(0), 0);
  while (state.KeepRunning()) {
    const auto program = ProgramFrom(workload.rules);
    benchmark::DoNotOptimize(PlanFor(*program, *program->catalog.FindDialect("toy")));
  }
}

// What a plain `graft apply` loads for a model of that dialect.
void LoadBuiltInRules(benchmark::State& state, const char* dialect) {
  LoadRequest request = StandardRequest({});
  request.dialects = {dialect};
  while (state.KeepRunning()) {
    Diagnostics diagnostics;
    const auto program = Must(Load(request, diagnostics)).program;
    benchmark::DoNotOptimize(PlanFor(*program, *program->catalog.FindDialect(dialect)));
  }
}

void ReadText(benchmark::State& state) {
  const Workload workload = RandomWorkload(RuleKind::kLiterals, 10, state.range(0));
  const auto program = ProgramFrom(workload.rules);
  while (state.KeepRunning()) benchmark::DoNotOptimize(GraphFrom(workload.graph, program));
  state.SetBytesProcessed(state.iterations() * std::ssize(workload.graph));
}

// NOLINTBEGIN(bugprone-throwing-static-initialization)
BENCHMARK(LoadOwnRules)->Arg(1'000)->Arg(10'000)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(LoadBuiltInRules, onnx, "onnx")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(LoadBuiltInRules, tfl, "tfl")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(LoadBuiltInRules, tf, "tf")->Unit(benchmark::kMillisecond);
BENCHMARK(ReadText)->Arg(100'000)->Unit(benchmark::kMillisecond);
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace
}  // namespace graft::bench
