// From the shared flags to the arguments of the public library.
#pragma once

#include <string>
#include <vector>

#include "api/bridge.h"
#include "cli/common_flags.h"
#include "graft/apply.h"

namespace graft::cli {

// The built-in rules and `files`, but for those that have no bearing on this model and selection.
absl::StatusOr<api::RuleSet> CompileFor(const std::string& model_path,
                                        const std::vector<std::string>& files,
                                        const Selection& selection);

// What lies behind a public model, for the flags that the library has no call for.
inline Model& Inside(const api::Model& model) { return api::Bridge::Private(model).model; }

// Changes the interface of a model that is to be written as `format`, and gives the other flags as
// options.
absl::StatusOr<api::ApplyOptions> Prepare(api::Model& model, const ModelFlags& flags,
                                          const Selection& selection,
                                          Format format = Format::kText);

}  // namespace graft::cli
