// ONNX models. What a run of rules leaves alone is written as it was read (docs/formats.md).
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "engine/base/status.h"
#include "engine/ir/graph.h"
#include "formats/descriptor.h"

namespace graft {

extern const FormatDescriptor kOnnxFormat;

// ONNX has no magic number, so this only tells that `bytes` start as a model would.
bool LooksLikeOnnx(std::string_view bytes);

// Reads a model. The graph's tensors are views of `file` and of its external data, and keep them
// mapped. `catalog` must have a dialect for the standard domain.
absl::StatusOr<Graph> ReadOnnx(std::shared_ptr<const MappedFile> file,
                               std::shared_ptr<const Catalog> catalog);

// Writes any graph whose operators have ONNX domains, and its external data beside it.
// Returns the bytes written.
absl::StatusOr<int64_t> WriteOnnx(const Graph& graph, const Destination& to);

}  // namespace graft
