// The protocol's types as JSON. Reading one that is malformed throws a Json::exception.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "tools/lsp/analysis/problems.h"

namespace graft::lsp {

using Json = nlohmann::json;

// Bytes that are not UTF-8, as a model's names may have, become replacement characters.
std::string Dump(const Json& json);

// Returns what lies at a path such as "/capabilities/window", or else null.
const Json& At(const Json& json, const char* path);
// Returns the string at that path.
std::string StringAt(const Json& json, const char* path);

Position PositionOf(const Json& json);
TextRange RangeOf(const Json& json);
Json ToJson(const TextRange& range);
Json TextEdit(const TextRange& range, std::string_view text);
// Returns a WorkspaceEdit of one document.
Json EditOf(const std::string& uri, Json edits);
Json CommandOf(std::string_view title, std::string_view command, const std::string& uri,
               std::string_view name);

// Returns a list of Diagnostic. Each has its fixes, as titles with edits, in `data`.
Json DiagnosticsOf(const Workspace& workspace, const std::vector<Problem>& problems);

}  // namespace graft::lsp
