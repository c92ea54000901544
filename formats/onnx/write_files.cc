// Deciding which files a model takes, and putting them in place.
#include "formats/onnx/onnx.h"
#include "formats/onnx/writer.h"

namespace graft {
namespace onnx {
namespace {

using Placement = TensorEncoder::Placement;

// Protobuf parsers refuse anything larger. Some need a little room to spare.
constexpr int64_t kMaxModelBytes = INT32_MAX - 1024;

// The size of both files, or nothing if the model is too large; then nothing has been written.
absl::StatusOr<std::optional<int64_t>> TryWriting(const Graph& graph, Placement placement,
                                                  DataFile* data, OutputFile& out) {
  const TensorEncoder tensors(placement, data);
  ModelWriter writer(graph, tensors);
  GRAFT_ASSIGN(const Message model, writer.WriteModel());
  if (model.size() > kMaxModelBytes) return std::nullopt;
  GRAFT_TRY(model.WriteTo(out));
  GRAFT_TRY(out.Close());
  if (data != nullptr && data->used()) {
    GRAFT_ASSIGN(const std::unique_ptr<OutputFile> file, OutputFile::Create(data->path()));
    GRAFT_TRY(data->content().WriteTo(*file));
    GRAFT_TRY(file->Commit());
  }
  GRAFT_TRY(out.Commit());
  return model.size() + (data == nullptr ? 0 : data->content().size());
}

absl::StatusOr<int64_t> WriteFiles(const Graph& graph, const Destination& to) {
  const std::string& path = to.path;
  const auto cannot = [&path](std::string_view why) {
    return Invalid("cannot write ", path, ": ", why);
  };
  const Source* source = Source::Of(graph);
  const ExternalFiles* inputs = source == nullptr ? nullptr : &source->external;
  const bool had_external = inputs != nullptr && !inputs->empty();
  if (had_external && inputs->Includes(path)) return cannot("it holds the model's external data");
  GRAFT_ASSIGN(const std::unique_ptr<OutputFile> out, OutputFile::Create(to));

  // Nothing can lie beside a pipe, a device or a string.
  if (!had_external || out->in_place()) {
    GRAFT_ASSIGN(const auto size, TryWriting(graph, Placement::kInside, nullptr, *out));
    if (size) return *size;
    if (out->in_place()) return cannot("a model over 2 GiB needs a data file beside it");
  }
  const absl::StatusOr<std::filesystem::path> data_path = ChooseDataPath(path, inputs);
  if (!data_path.ok()) return cannot(Cat(data_path.status().message()));
  for (const Placement placement : {Placement::kAsRead, Placement::kSpill}) {
    if (placement == Placement::kAsRead && !had_external) continue;
    DataFile data(*data_path);
    GRAFT_ASSIGN(const auto size, TryWriting(graph, placement, &data, *out));
    if (size) return *size;
  }
  return cannot("the model is over 2 GiB even without its large tensors");
}

}  // namespace
}  // namespace onnx

absl::StatusOr<int64_t> WriteOnnx(const Graph& graph, const Destination& to) {
  try {
    return onnx::WriteFiles(graph, to);
  } catch (const protozero::exception&) {
    return Invalid("cannot write ", to.path, ": an opaque parameter is not an ONNX attribute");
  }
}

}  // namespace graft
