#include "cli/file_errors.h"

#include <nlohmann/json.hpp>

namespace graft::cli {

Json DiagnosticToJson(const Diagnostic& diagnostic) {
  return {{"file", diagnostic.path},
          {"line", diagnostic.line},
          {"column", diagnostic.column},
          {"message", diagnostic.message}};
}

void ReportFileError(const std::string& path, const absl::Status& error,
                     const Diagnostics& diagnostics, Json& errors) {
  PrintError(error);
  if (!HasDiagnostics(error))
    errors.push_back({{"file", path}, {"message", std::string(error.message())}});
  for (const Diagnostic& diagnostic : diagnostics.Sorted())
    errors.push_back(DiagnosticToJson(diagnostic));
}

}  // namespace graft::cli
