#include "formats/onnx/data_paths.h"

#include "formats/onnx/source.h"

namespace graft {

namespace fs = std::filesystem;

std::vector<fs::path> OnnxDataPaths(const Graph& graph) {
  const onnx::Source* source = onnx::Source::Of(graph);
  if (source == nullptr) return {};
  std::vector<fs::path> paths;
  for (const auto& [path, file] : source->external.files()) paths.push_back(path);
  return paths;
}

// These are the names among which ChooseDataPath chooses.
bool MayGetOnnxData(const fs::path& model, const fs::path& file) {
  std::error_code ignored;
  const std::string name = file.filename().string();
  return name.starts_with(model.filename().string() + '.') && name.ends_with(".data") &&
         fs::equivalent(model.parent_path() / ".", file.parent_path() / ".", ignored);
}

}  // namespace graft
