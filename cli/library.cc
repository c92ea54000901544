#include "cli/library.h"

#include "driver/constraints.h"
#include "driver/needs.h"

namespace graft::cli {

absl::StatusOr<api::RuleSet> CompileFor(const std::string& model_path,
                                        const std::vector<std::string>& files,
                                        const Selection& selection) {
  return api::RuleSet::Compile({.files = files, .dialects = DialectsNeeded(model_path, selection)});
}

absl::StatusOr<api::ApplyOptions> Prepare(api::Model& model, const ModelFlags& flags,
                                          const Selection& selection, Format format) {
  Graph& graph = Inside(model).graph;
  GRAFT_TRY(ChangeInterface(graph, flags.interface, format));
  api::ApplyOptions options = {selection.pipeline, selection.only, selection.enable,
                               selection.disable, flags.skipped_nodes};
  GRAFT_ASSIGN(const auto ranges, ParseAssumptions(graph, flags.assumptions));
  for (const auto& [input, range] : ranges)
    options.assumptions.push_back({std::string(graph.name(input)), {range.min, range.max}});
  return options;
}

}  // namespace graft::cli
