// Frozen binary TensorFlow graphs. What a run of rules leaves alone is written as it was read
// (docs/graphdef.md).
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "engine/base/status.h"
#include "engine/ir/graph.h"
#include "formats/descriptor.h"

namespace graft {

extern const FormatDescriptor kGraphDefFormat;

// A GraphDef has no magic number, so this only tells that `bytes` hold a node that has an
// operator.
bool LooksLikeGraphDef(std::string_view bytes);

// Reads a model. The graph's tensors are views of `file`, and keep it mapped. `catalog` must have
// the dialect tf.
absl::StatusOr<Graph> ReadGraphDef(std::shared_ptr<const MappedFile> file,
                                   std::shared_ptr<const Catalog> catalog);

// Writes any graph of tf and undeclared operators. Returns the bytes written.
absl::StatusOr<int64_t> WriteGraphDef(Graph& graph, const Destination& to);

}  // namespace graft
