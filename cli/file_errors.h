// For the commands that go on to the next rule file after an error.
#pragma once

#include <string>

#include "cli/output.h"
#include "dsl/syntax/diagnostics.h"

namespace graft::cli {

Json DiagnosticToJson(const Diagnostic& diagnostic);

// Prints the error, and adds it to the list `errors`: as its diagnostics, if it has any.
void ReportFileError(const std::string& path, const absl::Status& error,
                     const Diagnostics& diagnostics, Json& errors);

}  // namespace graft::cli
