// Reading a whole file.
#include "formats/tflite/metadata.h"
#include "formats/tflite/reader.h"

namespace graft {
namespace tflite {
namespace {

absl::Status CheckModel(const Source& source) {
  const Record& root = source.model;
  const int64_t version = root.number(model::kVersion);
  if (source.flavor == TfliteFlavor::kTflite && version != kTfliteVersion)
    return Unsupported("the file has version ", version, " of the schema, not ", kTfliteVersion);
  const int64_t count = std::ssize(root.tables(model::kSubgraphs));
  if (count == 0) return Invalid("the model has no subgraph");
  for (const Record& entry : root.tables(model::kSignatures)) {
    const int64_t index = entry.number(signature::kSubgraph);
    if (index < 0 || index >= count)
      return Invalid("a signature names subgraph ", index, ", of ", count);
  }
  for (const int64_t index : MetadataBuffers(root)) GRAFT_TRY(CheckBuffer(root, index));
  return absl::OkStatus();
}

absl::Status ReadSubgraphs(Graph& graph, Source& source) {
  for (size_t i = 0; i < source.model.tables(model::kSubgraphs).size(); ++i) {
    const RegionId region = i == 0 ? Graph::kMain : graph.AddRegion(RegionId());
    if (i > 0) {
      graph.mutable_region(region).domain = kTfliteDialect;
      graph.mutable_region(region).name = Cat("subgraph_", i);
    }
    GRAFT_TRY(InContext(Cat("subgraph ", i), SubgraphReader(graph, source, region).Read()));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace tflite

std::optional<TfliteFlavor> TfliteFlavorOf(std::string_view bytes) {
  constexpr size_t kAt = 4;
  for (const TfliteFlavor flavor : {TfliteFlavor::kTflite, TfliteFlavor::kCircle}) {
    if (bytes.size() > kAt && bytes.substr(kAt).starts_with(tflite::IdentifierOf(flavor)))
      return flavor;
  }
  return std::nullopt;
}

absl::StatusOr<Graph> ReadTflite(const std::shared_ptr<const MappedFile>& file,
                                 std::shared_ptr<const Catalog> catalog) {
  const std::optional<TfliteFlavor> flavor = TfliteFlavorOf(file->bytes());
  if (!flavor) return Invalid("this is neither a TFLite nor a Circle file");
  const Dialect* dialect = catalog->FindDialect(kTfliteDialect);
  if (dialect == nullptr) return Invalid("there is no dialect `", kTfliteDialect, '`');

  auto source = std::make_shared<tflite::Source>();
  source->file = file;
  source->flavor = *flavor;
  tflite::Coverage coverage;
  GRAFT_ASSIGN(source->model, ReadRecord(file->bytes(), tflite::ModelLayout(*flavor), coverage));
  if (!coverage.unknown.empty())
    source->Freeze(Cat("it has ", coverage.unknown, ", which is newer than graft"));
  if (HasMetadata(source->model, tflite::kCompressionMetadata))
    source->Freeze("its compression metadata refers to tensors by their indices");
  GRAFT_TRY(tflite::CheckModel(*source));

  Graph graph(std::move(catalog), dialect);
  GRAFT_TRY(tflite::ReadSubgraphs(graph, *source));
  if (auto tail = ReadTail(file->bytes(), source->model, *flavor, std::move(coverage.extents));
      tail.ok()) {
    source->tail = *std::move(tail);
  } else {
    source->Freeze(std::string(tail.status().message()));
  }
  graph.set_format_state(std::move(source));
  return graph;
}

}  // namespace graft
