#include "api/run_options.h"

#include "api/bridge.h"
#include "driver/assumptions.h"
#include "driver/interface.h"
#include "driver/selection.h"

namespace graft_v1 {
namespace {

absl::StatusOr<std::pair<graft::ValueId, graft::Range>> Resolve(const graft::Graph& graph,
                                                                const Assumption& assumption) {
  GRAFT_ASSIGN(const graft::ValueId input, graft::FindInput(graph, assumption.input));
  const graft::Range range = {assumption.range.min, assumption.range.max};
  GRAFT_TRY(graft::CheckAssumption(graph, input, range));
  return std::pair(input, range);
}

}  // namespace

absl::StatusOr<graft::Plan> PlanFor(const Model& model, const ApplyOptions& options) {
  if (!options.pipeline.empty() && !options.only.empty())
    return Invalid("give `pipeline` or `only`, not both");
  const auto& rules = Bridge::Private(Bridge::Private(model).rules);
  return graft::ChoosePlan(
      *rules.program, Bridge::Private(model).model.graph.dialect(),
      {rules.has_own_files, options.pipeline, options.only, options.enable, options.disable});
}

absl::StatusOr<EngineOptions> EngineOptions::For(const Model& model, const ApplyOptions& options) {
  const graft::Graph& graph = Bridge::Private(model).model.graph;
  if (options.max_rewrites.value_or(0) < 0) return Invalid("`max_rewrites` cannot be negative");
  EngineOptions engine = {{.max_rewrites = options.max_rewrites.value_or(INT64_MAX)}};
  for (const Assumption& assumption : options.assumptions) {
    const auto resolved = Resolve(graph, assumption);
    GRAFT_TRY(graft::InContext(Cat("the bounds of `", assumption.input, '`'), resolved.status()));
    engine.rewrite.assumed.ranges.push_back(*resolved);
  }
  for (const std::string& fact : options.assume) {
    GRAFT_TRY(graft::InContext(Cat("the assumption '", fact, '\''),
                               graft::AddAssumption(graph, fact, engine.rewrite.assumed)));
  }
  if (!options.skip_nodes.empty()) {
    GRAFT_ASSIGN(auto skipped, graft::SkippedNodes::Matching(graph, options.skip_nodes));
    engine.skipped = std::make_unique<graft::SkippedNodes>(std::move(skipped));
    engine.rewrite.gate = engine.skipped.get();
  }
  return engine;
}

}  // namespace graft_v1
