// Printing: results to standard output, errors to standard error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "engine/base/status.h"
#include "graft/version.h"

namespace graft::cli {

// In cli/inspect/, the engine's classes hide public ones of the same name, so headers say `api::`.
namespace api = ::graft_v1;

using Json = nlohmann::ordered_json;

void Print(std::string_view text);
// From now on Print leaves standard output to a file that is written there.
void PrintToStandardError();
// These two return the JSON with a line end: indented, or on one line. Bytes that are not UTF-8 are
// replaced.
std::string Dump(const Json& json);
std::string DumpLine(const Json& json);
void PrintWarnings(const std::vector<std::string>& warnings);
// Prints in colour, on a terminal that allows it.
void PrintError(const absl::Status& status);
// Returns `text` with each of its lines indented.
std::string Indented(std::string_view text, int spaces);

// Returns "file:line:column" for a diagnostic or a part of a rule file.
template <typename Place>
std::string Location(const Place& place) {
  return Cat(place.file, ':', place.line, ':', place.column);
}

}  // namespace graft::cli
