#include "cli/library.h"

#include "driver/assumptions.h"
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
  GRAFT_TRY(ParseAssumptions(graph, flags.assumptions).status());  // Its errors name the flag.
  options.assume = flags.assumptions;
  return options;
}

}  // namespace graft::cli
