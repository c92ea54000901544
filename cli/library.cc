#include "cli/library.h"

#include "cli/input.h"
#include "driver/assumptions.h"
#include "driver/needs.h"

namespace graft::cli {

absl::StatusOr<api::RuleSet> CompileFor(const std::string& model_path,
                                        const std::vector<std::string>& rule_files,
                                        const std::optional<Selection>& selection, FileUses& uses) {
  GRAFT_TRY(uses.ReadsModelAndRules(model_path, rule_files));
  api::RuleSources sources = {.files = rule_files};
  if (selection && model_path != kStandardStream)
    sources.dialects = DialectsNeeded(model_path, *selection);
  return api::RuleSet::Compile(sources);
}

absl::StatusOr<api::Model> LoadModel(const std::string& path, const api::RuleSet& rules,
                                     FileUses& uses) {
  GRAFT_ASSIGN(api::Model model, LoadInputModel(path, rules));
  uses.HasRead(*api::Bridge::Private(rules).program, Inside(model));
  return model;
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
