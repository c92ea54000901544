// Reporting errors, for the commands that go on to the next rule file after one.
#pragma once

#include "cli/common/output.h"
#include "graft/rule_files.h"

namespace graft::cli {

Json DiagnosticToJson(const api::Diagnostic& diagnostic);

// If the file does not load, prints its error and adds its diagnostics to the list `errors`.
void ReportFileError(const api::RuleFile& file, Json& errors);

}  // namespace graft::cli
