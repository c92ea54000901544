// From the shared flags to the arguments of the public library.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/bridge.h"
#include "cli/common_flags.h"
#include "graft/apply.h"

namespace graft::cli {

// The built-in rules and `rule_files`. With a selection, it leaves out those that have no bearing
// on that and on this model. `uses` hears of the model and the rule files.
absl::StatusOr<api::RuleSet> CompileFor(const std::string& model_path,
                                        const std::vector<std::string>& rule_files,
                                        const std::optional<Selection>& selection, FileUses& uses);
// `uses` hears of the further files that the model and its rules were read from.
absl::StatusOr<api::Model> LoadModel(const std::string& path, const api::RuleSet& rules,
                                     FileUses& uses);

// What lies behind a public model, for the flags that the library has no call for.
inline Model& Inside(const api::Model& model) { return api::Bridge::Private(model).model; }

// Changes the interface of a model that is to be written as `format`, and gives the other flags as
// options.
absl::StatusOr<api::ApplyOptions> Prepare(api::Model& model, const ModelFlags& flags,
                                          const Selection& selection,
                                          Format format = Format::kText);

}  // namespace graft::cli
