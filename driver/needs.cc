#include "driver/needs.h"

#include <filesystem>

#include "dsl/syntax/syntax.h"
#include "formats/file.h"
#include "formats/graphdef/graphdef.h"
#include "formats/json/graph_json.h"
#include "formats/onnx/onnx.h"
#include "formats/tflite/tflite.h"

namespace graft {

std::vector<std::string> DialectsNeeded(const std::string& model_path, const Selection& selection) {
  // A name that is for another dialect is to be told from one that is misspelt.
  const bool names_transforms = !selection.only.empty() || !selection.enable.empty() ||
                                !selection.disable.empty() ||
                                (!selection.pipeline.empty() && selection.pipeline != "none");
  std::error_code error;
  if (names_transforms || !std::filesystem::is_regular_file(model_path, error)) return {};
  const auto file = MappedFile::Open(model_path);
  if (!file.ok()) return {};
  const std::string_view bytes = (*file)->bytes();
  if (TfliteFlavorOf(bytes)) return {std::string(kTfliteDialect)};
  if (LooksLikeGraphDef(bytes)) return {"tf"};
  if (LooksLikeGraphText(bytes) || LooksLikeGraphJson(bytes) || !LooksLikeOnnx(bytes)) return {};
  return {"onnx"};
}

}  // namespace graft
