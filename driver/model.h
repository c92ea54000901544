// Reading and writing models in every format.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/status.h"
#include "engine/ir/graph.h"
#include "engine/program/program.h"
#include "formats/file.h"

namespace graft {

enum class Format : uint8_t { kOnnx, kGraphDef, kTflite, kCircle, kText, kJson };

struct Model {
  Graph graph;
  Format format;
  int64_t bytes;  // On disk, external data included.
};

// The format comes from the content. Errors name the file.
absl::StatusOr<Model> ReadModel(const std::string& path,
                                const std::shared_ptr<const Program>& program);
absl::StatusOr<Model> ParseModel(std::string bytes, const std::shared_ptr<const Program>& program);

// The format that a file of this name gets: text for `.graph`, JSON for `.json`, the dialect's
// own if text or JSON is written to its extension, and otherwise the one that was read.
absl::StatusOr<Format> OutputFormat(const Model& model, const std::string& path);

// Returns the bytes written. The file appears whole or not at all. `warnings` hears of what the
// file had that a changed graph cannot keep.
absl::StatusOr<int64_t> WriteModel(Graph& graph, Format format, const Destination& to,
                                   std::vector<std::string>* warnings = nullptr);

// Declares each value's type to be what can be inferred for it.
void DeclareInferredTypes(Graph& graph);

}  // namespace graft
