// Writing a whole file.
#include "formats/tflite/writer.h"

namespace graft {
namespace tflite {
namespace {

Source EmptySource(const Graph& graph, TfliteFlavor flavor) {
  Source source;
  source.flavor = flavor;
  source.model.SetNumber(model::kVersion, 'i',
                         flavor == TfliteFlavor::kTflite ? kTfliteVersion : 0);
  source.model.EditTables(model::kOpcodes);
  source.model.EditTables(model::kBuffers).resize(1);
  for (uint32_t i = 0; i < graph.region_limit(); ++i) {
    const std::string& name = graph.region(RegionId(i)).name;
    source.model.EditTables(model::kSubgraphs)
        .emplace_back()
        .SetBytes(subgraph::kName, 's', name.empty() ? "main" : name);
  }
  return source;
}

// For each buffer, whether a tensor has it.
std::vector<bool> TensorBuffers(const Record& root) {
  std::vector<bool> used(root.tables(model::kBuffers).size());
  for (const Record& entry : root.tables(model::kSubgraphs)) {
    for (const Record& tensor : entry.tables(subgraph::kTensors))
      used[tensor.number(tensor::kBuffer)] = true;
  }
  return used;
}

std::vector<bool> UsedBuffers(const Record& root) {
  std::vector<bool> used = TensorBuffers(root);
  for (const int64_t index : MetadataBuffers(root)) used[index] = true;
  return used;
}

// Buffers keep their indices, since metadata that graft does not know may hold them.
void EmptyAbandonedBuffers(const Record& before, Record& after) {
  const std::vector<bool> was_used = UsedBuffers(before);
  const std::vector<bool> is_used = UsedBuffers(after);
  for (size_t i = 0; i < was_used.size(); ++i) {
    if (was_used[i] && !is_used[i]) after.EditTables(model::kBuffers)[i] = {};
  }
}

void MoveWeightsOutside(Record& root, int64_t max_inside_bytes) {
  int64_t inside = 0;
  for (const Record& entry : root.tables(model::kBuffers))
    inside += std::ssize(entry.bytes(buffer::kData));
  if (inside <= max_inside_bytes) return;
  const std::vector<bool> of_tensors = TensorBuffers(root);
  for (size_t i = 0; i < of_tensors.size(); ++i) {
    Record& entry = root.EditTables(model::kBuffers)[i];
    if (!of_tensors[i] || entry.bytes(buffer::kData).empty()) continue;
    Record::Field data = entry[buffer::kData];
    data.code = 'p';
    entry.Clear(buffer::kData);
    entry.SetNumber(buffer::kSize, 'l', std::ssize(data.bytes));
    entry.Edit(buffer::kPosition, 'p') = std::move(data);
  }
  constexpr std::string_view kMark = "buffer_location";
  if (!HasMetadata(root, kMark)) AddMetadata(root, kMark, "outside flatbuffers");
}

absl::StatusOr<Record> BuildModel(Graph& graph, const Source& source,
                                  const TfliteOptions& options) {
  Record root = source.model;
  Facts facts(graph);
  const ValueNames names(graph);
  std::vector<std::vector<Lineage>> operators;
  for (uint32_t i = 0; i < graph.region_limit(); ++i) {
    if (graph.region(RegionId(i)).parent)
      return Invalid("an operator cannot hold a subgraph; it names one by its index");
    GRAFT_ASSIGN(operators.emplace_back(),
                 WriteSubgraph({graph, source, facts, names, root}, RegionId(i)));
  }
  std::vector<std::string> unheard;
  if (graph.modified())
    GRAFT_TRY(
        UpdateMetadata(root, operators, options.warnings != nullptr ? *options.warnings : unheard));
  EmptyAbandonedBuffers(source.model, root);
  MoveWeightsOutside(root, options.max_inside_bytes);
  return root;
}

absl::Status Write(Graph& graph, const Source& source, const TfliteOptions& options,
                   OutputFile& out) {
  if (!source.frozen.empty()) {
    if (!graph.modified()) return out.Write(source.file->bytes());
    return Unsupported("the model cannot be written once it is changed: ", source.frozen);
  }
  GRAFT_ASSIGN(const Record root, BuildModel(graph, source, options));
  GRAFT_TRY(WriteRecord(root, IdentifierOf(source.flavor), out));
  if (source.file == nullptr) return absl::OkStatus();
  GRAFT_ASSIGN(const std::string archive, MovedArchive(source.file->bytes(), out.size()));
  return out.Write(archive);
}

}  // namespace
}  // namespace tflite

absl::StatusOr<int64_t> WriteTflite(Graph& graph, const Destination& to,
                                    const TfliteOptions& options) {
  const auto* source = dynamic_cast<const tflite::Source*>(graph.format_state());
  const tflite::Source empty =
      source == nullptr ? tflite::EmptySource(graph, options.flavor) : tflite::Source();
  GRAFT_ASSIGN(const std::unique_ptr<OutputFile> out, OutputFile::Create(to));
  GRAFT_TRY(
      InContext(to.path, tflite::Write(graph, source != nullptr ? *source : empty, options, *out)));
  GRAFT_TRY(out->Commit());
  return out->size();
}

}  // namespace graft
