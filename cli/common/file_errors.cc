#include "cli/common/file_errors.h"

#include <nlohmann/json.hpp>

namespace graft::cli {

Json DiagnosticToJson(const api::Diagnostic& diagnostic) {
  return {{"file", diagnostic.file},
          {"line", diagnostic.line},
          {"column", diagnostic.column},
          {"message", diagnostic.message}};
}

void ReportFileError(const api::RuleFile& file, Json& errors) {
  if (file.status.ok()) return;
  PrintError(file.status);
  for (const api::Diagnostic& error : file.errors) {
    errors.push_back(error.file.empty() ? Json{{"file", file.path}, {"message", error.message}}
                                        : DiagnosticToJson(error));
  }
}

}  // namespace graft::cli
