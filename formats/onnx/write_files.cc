// Deciding which files a model takes, and putting them in place.
#include "formats/onnx/onnx.h"
#include "formats/onnx/writer.h"

namespace graft {
namespace onnx {
namespace {

namespace fs = std::filesystem;
using Placement = TensorEncoder::Placement;

// Protobuf parsers refuse anything larger. Some need a little room to spare.
constexpr int64_t kMaxModelBytes = INT32_MAX - 1024;

// Its size, or nothing if the model is too large; then nothing has been written.
absl::StatusOr<std::optional<int64_t>> TryWriting(const Graph& graph, Placement placement,
                                                  DataFile* data, OutputFile& out) {
  const TensorEncoder tensors(placement, data);
  ModelWriter writer(graph, tensors);
  GRAFT_ASSIGN(const Message model, writer.WriteModel());
  if (model.size() > kMaxModelBytes) return std::nullopt;
  GRAFT_TRY(model.WriteTo(out));
  GRAFT_TRY(out.Close());
  return model.size();
}

// Whether a model beside `target`, other than that, has its data in `file`.
bool ServesAnotherModel(const fs::path& file, const fs::path& target, const Graph& graph) {
  std::error_code ignored;
  for (fs::directory_iterator at(target.parent_path() / ".", ignored);
       at != fs::directory_iterator(); at.increment(ignored)) {
    if (at->path().extension() != ".onnx" || !at->is_regular_file(ignored) ||
        fs::weakly_canonical(*at, ignored) == fs::weakly_canonical(target, ignored)) {
      continue;
    }
    const auto content = MappedFile::Open(at->path());
    if (!content.ok()) continue;
    const absl::StatusOr<Graph> other = ReadOnnx(*content, graph.shared_catalog());
    if (other.ok() ? Source::Of(*other)->external.Includes(file)
                   : (*content)->bytes().find(file.filename().string()) != std::string::npos) {
      return true;
    }
  }
  return false;
}

// Gives the data of a model that has just been written a better name, in steps after each of which
// the model is whole. If one fails, the data keeps the name that it has.
absl::StatusOr<int64_t> RenameData(const Graph& graph, Placement placement, const fs::path& model,
                                   const fs::path& from, const fs::path& to) {
  DataFile data(to);
  GRAFT_ASSIGN(const std::unique_ptr<OutputFile> out, OutputFile::Create(model.string()));
  GRAFT_ASSIGN(const auto size, TryWriting(graph, placement, &data, *out));
  std::error_code error;
  if (size && fs::remove(to, error)) fs::create_hard_link(from, to, error);
  if (!size || error || !fs::equivalent(from, to, error)) return Invalid("cannot link the data");
  GRAFT_TRY(out->Commit());
  fs::remove(from, error);
  return *size;
}

// Two files cannot be replaced at once. So the data first goes under a name that the old model does
// not use, and the model is then put in place with one rename.
absl::StatusOr<std::optional<int64_t>> TryWritingBoth(const Graph& graph, Placement placement,
                                                      const fs::path& model, const fs::path& wanted,
                                                      OutputFile& out) {
  GRAFT_ASSIGN(const fs::path unused, ChooseDataPath(model, [](const fs::path&) { return true; }));
  DataFile data(unused);
  GRAFT_ASSIGN(std::optional<int64_t> size, TryWriting(graph, placement, &data, out));
  if (!size) return size;
  if (data.used()) {
    GRAFT_ASSIGN(const std::unique_ptr<OutputFile> file, OutputFile::Create(unused.string()));
    GRAFT_TRY(data.content().WriteTo(*file));
    GRAFT_TRY(file->Commit());
  }
  if (absl::Status committed = out.Commit(); !committed.ok()) {
    std::error_code ignored;
    fs::remove(unused, ignored);
    return committed;
  }
  if (data.used() && unused != wanted)
    size = RenameData(graph, placement, model, unused, wanted).value_or(*size);
  return *size + data.content().size();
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
    if (size) {
      GRAFT_TRY(out->Commit());
      return *size;
    }
    if (out->in_place()) return cannot("a model over 2 GiB needs a data file beside it");
  }
  const bool input_stays = inputs != nullptr && !inputs->IsModel(path);
  const absl::StatusOr<fs::path> data_path = ChooseDataPath(path, [&](const fs::path& file) {
    return (input_stays && (inputs->Includes(file) || inputs->IsModel(file))) ||
           ServesAnotherModel(file, path, graph);
  });
  if (!data_path.ok()) return cannot(Cat(data_path.status().message()));
  for (const Placement placement : {Placement::kAsRead, Placement::kSpill}) {
    if (placement == Placement::kAsRead && !had_external) continue;
    GRAFT_ASSIGN(const auto size, TryWritingBoth(graph, placement, path, *data_path, *out));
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
