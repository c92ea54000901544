// Printing: results to standard output, errors to standard error.
#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "engine/base/status.h"

namespace graft::cli {

using Json = nlohmann::ordered_json;

void Print(std::string_view text);
// From now on Print leaves standard output to a file that is written there.
void PrintToStandardError();
// Indented, with a line end. Bytes that are not UTF-8 are replaced.
std::string Dump(const Json& json);
// In colour, on a terminal that allows it.
void PrintError(const absl::Status& status);
// `text` with each of its lines indented.
std::string Indented(std::string_view text, int spaces);

}  // namespace graft::cli
