// Graphs of any dialect as JSON (docs/formats.md).
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "engine/base/status.h"
#include "engine/ir/graph.h"
#include "formats/descriptor.h"

namespace graft {

extern const FormatDescriptor kGraphJsonFormat;

// Returns whether `text` starts as a JSON object does.
bool LooksLikeGraphJson(std::string_view text);

absl::StatusOr<Graph> ReadGraphJson(std::string_view text, std::shared_ptr<const Catalog> catalog);

std::string WriteGraphJson(const Graph& graph);

}  // namespace graft
