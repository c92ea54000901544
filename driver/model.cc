#include "driver/model.h"

#include <filesystem>

#include <absl/cleanup/cleanup.h>

#include "driver/declared_shapes.h"
#include "driver/oldest_opset.h"
#include "dsl/graph/graph_text.h"
#include "dsl/syntax/syntax.h"
#include "engine/analysis/facts.h"
#include "formats/file.h"
#include "formats/graphdef/graphdef.h"
#include "formats/json/graph_json.h"
#include "formats/onnx/onnx.h"
#include "formats/tflite/tflite.h"

namespace graft {
namespace {

// ONNX needs the types of outputs, which text may leave out.
void FillPortTypes(Graph& graph) {
  Facts facts(graph);
  for (uint32_t index = 0; index < graph.region_limit(); ++index) {
    Region& region = graph.mutable_region(RegionId(index));
    if (region.owner && graph.node(region.owner).erased) continue;
    for (uint32_t i = 0; i < region.ports.size(); ++i) {
      Type& type = region.ports[i].type;
      if (type.dtype == DType::kUnknown)
        type = Storable(facts.TypeOf(graph.operand(region.exit, i)));
    }
  }
}

absl::StatusOr<int64_t> WriteAsOnnx(Graph& graph, const Destination& to) {
  if (graph.format_state() == nullptr) FillPortTypes(graph);
  if (graph.modified()) CorrectDeclaredTypes(graph);
  // A graph that states no opset goes on following the newest. Only the file gets an older one.
  auto& versions = graph.mutable_region(Graph::kMain).versions;
  const absl::Cleanup restore = [&versions, count = versions.size()] { versions.resize(count); };
  const Dialect* standard = graph.catalog().FindDomain("");
  const auto is_standard = [](const auto& entry) { return entry.first.empty(); };
  if (standard != nullptr && std::ranges::none_of(versions, is_standard)) {
    const int opset = OldestOpset(graph, *standard);
    versions.emplace_back("", opset);
  }
  return WriteOnnx(graph, to);
}

absl::Status WhyUnreadable(std::string_view bytes) {
  if (bytes.empty()) return Invalid("the file is empty");
  if (bytes.starts_with("version https://git-lfs"))
    return Invalid("this is a Git LFS pointer, not the model; run `git lfs pull`");
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    return Invalid("this is UTF-16 text; save it as UTF-8");
  return Invalid(
      "this is not a model that graft reads: ONNX, TFLite, Circle, GraphDef, graph text or graph "
      "JSON");
}

absl::StatusOr<Model> Read(const std::shared_ptr<const MappedFile>& file,
                           std::shared_ptr<const Catalog> catalog) {
  const std::string_view bytes = file->bytes();
  if (const std::optional<TfliteFlavor> flavor = TfliteFlavorOf(bytes)) {
    GRAFT_ASSIGN(Graph graph, ReadTflite(file, std::move(catalog)));
    const Format format = flavor == TfliteFlavor::kCircle ? Format::kCircle : Format::kTflite;
    return Model{std::move(graph), format, std::ssize(bytes)};
  }
  // Before JSON, since a GraphDef starts with a line feed and then a length, which may read as `{`.
  if (LooksLikeGraphDef(bytes)) {
    GRAFT_ASSIGN(Graph graph, ReadGraphDef(file, std::move(catalog)));
    return Model{std::move(graph), Format::kGraphDef, std::ssize(bytes)};
  }
  if (LooksLikeGraphText(bytes)) {
    const std::string name = file->path().empty() ? "<model>" : file->path();
    GRAFT_ASSIGN(Graph graph, ReadGraphText({name, bytes}, std::move(catalog)));
    return Model{std::move(graph), Format::kText, std::ssize(bytes)};
  }
  if (LooksLikeGraphJson(bytes)) {
    GRAFT_ASSIGN(Graph graph, ReadGraphJson(bytes, std::move(catalog)));
    return Model{std::move(graph), Format::kJson, std::ssize(bytes)};
  }
  if (!LooksLikeOnnx(bytes)) return WhyUnreadable(bytes);
  GRAFT_ASSIGN(Graph graph, ReadOnnx(file, std::move(catalog)));
  const int64_t size = std::ssize(bytes) + OnnxExternalBytes(graph);
  return Model{std::move(graph), Format::kOnnx, size};
}

}  // namespace

absl::StatusOr<Model> ReadModel(const std::string& path,
                                const std::shared_ptr<const Program>& program) {
  GRAFT_ASSIGN(const auto file, MappedFile::Open(path));
  absl::StatusOr<Model> model = Read(file, CatalogOf(program));
  // The external data that was found may be that of the model which took this one's place.
  if (file->WasReplaced()) return ReadModel(path, program);
  if (model.ok() || HasDiagnostics(model.status())) return model;
  return InContext(path, model.status());
}

absl::StatusOr<Model> ParseModel(std::string bytes, const std::shared_ptr<const Program>& program) {
  return Read(MappedFile::InMemory(std::move(bytes)), CatalogOf(program));
}

absl::StatusOr<Format> OutputFormat(const Model& model, const std::string& path) {
  const std::string extension = std::filesystem::path(path).extension().string();
  if (extension == ".graph") return Format::kText;
  if (extension == ".json") return Format::kJson;
  const bool names_a_format = extension == ".onnx" || extension == ".tflite" ||
                              extension == ".circle" || extension == ".pb";
  const bool is_text = model.format == Format::kText || model.format == Format::kJson;
  if ((model.format == Format::kTflite && extension == ".circle") ||
      (model.format == Format::kCircle && extension == ".tflite")) {
    return Invalid(path, ": graft does not convert between TFLite and Circle; name the output .",
                   model.format == Format::kTflite ? "tflite" : "circle");
  }
  if (!is_text || !names_a_format) return model.format;
  if (extension == ".pb" && model.graph.dialect().name == "tf") return Format::kGraphDef;
  const bool is_tfl = model.graph.dialect().name == kTfliteDialect;
  if (extension == ".tflite" && is_tfl) return Format::kTflite;
  if (extension == ".circle" && is_tfl) return Format::kCircle;
  if (extension == ".onnx" && model.graph.dialect().domain) return Format::kOnnx;
  return Invalid(path, ": a graph of ", model.graph.dialect().name, " cannot be stored as ",
                 extension, "; use .graph or .json");
}

absl::StatusOr<int64_t> WriteModel(Graph& graph, Format format, const Destination& to,
                                   std::vector<std::string>* warnings) {
  if (format == Format::kTflite || format == Format::kCircle) {
    const TfliteFlavor flavor =
        format == Format::kCircle ? TfliteFlavor::kCircle : TfliteFlavor::kTflite;
    return WriteTflite(graph, to, {.flavor = flavor, .warnings = warnings});
  }
  if (format == Format::kGraphDef) return WriteGraphDef(graph, to);
  if (format == Format::kOnnx) return WriteAsOnnx(graph, to);
  const std::string text = format == Format::kText ? PrintGraph(graph) : WriteGraphJson(graph);
  GRAFT_TRY(WriteFile(to, text));
  return std::ssize(text);
}

void DeclareInferredTypes(Graph& graph) {
  Facts facts(graph);
  for (uint32_t index = 0; index < graph.value_limit(); ++index) {
    const ValueId value(index);
    if (graph.value(value).kind != ValueKind::kResult || graph.value(value).erased) continue;
    graph.SetDeclaredType(value, graph.Intern(Storable(facts.TypeOf(value))));
  }
}

}  // namespace graft
