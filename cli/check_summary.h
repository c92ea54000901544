// What a comparison of results tells the user, as text or as JSON (docs/cli.md).
#pragma once

#include <string>
#include <vector>

#include "cli/output.h"
#include "engine/run/rewriter.h"
#include "tools/compare/compare_results.h"

namespace graft::cli {

Json CheckJson(const Comparison& check);
// `report` is that of the run that was checked, and `written` tells whether its result was kept.
std::string CheckText(const Comparison& check, const RewriteReport& report, bool written);

Json TrialsJson(const std::vector<Comparison::Trial>& trials);
// Returns indented lines with the signatures and sizes for which the results agree, and one for
// each trial that showed nothing.
std::string AgreeingTrialsText(const std::vector<Comparison::Trial>& trials);
// Returns such a line for the last trial, if the results differ there.
std::string DifferingTrialText(const std::vector<Comparison::Trial>& trials);

}  // namespace graft::cli
