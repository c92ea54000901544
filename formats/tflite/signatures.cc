#include "formats/tflite/signatures.h"

#include "formats/tflite/source.h"

namespace graft {

std::vector<TfliteSignature> TfliteSignatures(const Graph& graph) {
  const auto* source = dynamic_cast<const tflite::Source*>(graph.format_state());
  if (source == nullptr) return {};
  std::vector<TfliteSignature> signatures;
  for (const auto& entry : source->model.tables(tflite::model::kSignatures)) {
    signatures.push_back(
        {std::string(entry.bytes(tflite::signature::kKey)),
         RegionId(static_cast<uint32_t>(entry.number(tflite::signature::kSubgraph)))});
  }
  return signatures;
}

}  // namespace graft
