// What a comparison of results tells the user, as text or as JSON (docs/cli.md).
#pragma once

#include <string>
#include <vector>

#include "cli/common/output.h"
#include "graft/apply.h"

namespace graft::cli {

Json CheckJson(const api::ResultCheck& check);
// `report` is that of the run that was checked.
std::string CheckText(const api::ResultCheck& check, const api::Report& report);

Json TrialsJson(const std::vector<api::ResultCheck::Trial>& trials);
// Returns indented lines with the signatures and sizes for which the results agree, and one for
// each trial that showed nothing.
std::string AgreeingTrialsText(const std::vector<api::ResultCheck::Trial>& trials);
// Returns such a line for the last trial, if the results differ there.
std::string DifferingTrialText(const std::vector<api::ResultCheck::Trial>& trials);

}  // namespace graft::cli
