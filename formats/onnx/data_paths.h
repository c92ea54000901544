// Which files belong to an ONNX model, for those who must not write over them.
#pragma once

#include <filesystem>
#include <vector>

#include "engine/ir/graph.h"

namespace graft {

// Returns the external data files that the graph was read with. Other formats have none.
std::vector<std::filesystem::path> OnnxDataPaths(const Graph& graph);

// Returns whether writing an ONNX model as `model` may put its data in `file`.
bool MayGetOnnxData(const std::filesystem::path& model, const std::filesystem::path& file);

}  // namespace graft
