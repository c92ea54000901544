// Deciding which files a model takes, and putting them in place.
#include "formats/locked_folder.h"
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

// Where a model and its data go.
struct Pair {
  const LockedFolder& folder;
  fs::path model;
  fs::path data;
  // These are the permissions of the weights that are replaced. A new model has none.
  std::optional<fs::perms> permissions;
};

std::optional<fs::perms> PermissionsOfOldWeights(const fs::path& model, const fs::path& data,
                                                 const ExternalFiles* inputs) {
  if (inputs != nullptr && !inputs->empty() && inputs->IsModel(model)) return inputs->permissions();
  for (const fs::path& path : {data, model}) {
    std::error_code ignored;
    if (const fs::file_status status = fs::status(path, ignored); fs::exists(status))
      return status.permissions();
  }
  return std::nullopt;
}

// Gives the data of a model that has just been written its proper name, in steps after each of
// which the model is whole, also on the disk. If one fails, the data keeps the name that it has.
absl::StatusOr<int64_t> RenameData(const Graph& graph, Placement placement, const Pair& pair,
                                   const fs::path& from) {
  DataFile data(pair.data);
  GRAFT_ASSIGN(const std::unique_ptr<OutputFile> out, OutputFile::Create(pair.model.string()));
  GRAFT_ASSIGN(const auto size, TryWriting(graph, placement, &data, *out));
  GRAFT_TRY(pair.folder.Sync());
  std::error_code error;
  if (size && fs::remove(pair.data, error)) fs::create_hard_link(from, pair.data, error);
  if (!size || error || !fs::equivalent(from, pair.data, error))
    return Invalid("cannot link the data");
  GRAFT_TRY(pair.folder.Sync());
  GRAFT_TRY(out->Commit());
  if (pair.folder.Sync().ok()) fs::remove(from, error);
  return *size;
}

absl::Status WriteData(const DataFile& data, const Pair& pair) {
  GRAFT_ASSIGN(const std::unique_ptr<OutputFile> file, OutputFile::Create(data.path().string()));
  if (pair.permissions) GRAFT_TRY(file->Succeed(static_cast<uint32_t>(*pair.permissions)));
  GRAFT_TRY(data.content().WriteTo(*file));
  GRAFT_TRY(file->Commit());
  return pair.permissions ? pair.folder.Sync() : absl::OkStatus();
}

// Two files cannot be replaced at once. So the data first goes under a name that the old model does
// not use, and the model is then put in place with one rename.
absl::StatusOr<std::optional<int64_t>> TryWritingBoth(const Graph& graph, Placement placement,
                                                      const Pair& pair, OutputFile& out) {
  GRAFT_ASSIGN(const fs::path unused,
               ChooseDataPath(pair.model, [](const fs::path&) { return true; }));
  DataFile data(unused);
  GRAFT_ASSIGN(std::optional<int64_t> size, TryWriting(graph, placement, &data, out));
  if (!size) return size;
  absl::Status status = data.used() ? WriteData(data, pair) : absl::OkStatus();
  if (status.ok()) status = out.Commit();
  if (!status.ok()) {
    std::error_code ignored;
    fs::remove(unused, ignored);
    return status;
  }
  if (data.used() && unused != pair.data)
    size = RenameData(graph, placement, pair, unused).value_or(*size);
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
  // Another run could otherwise take the same name for its data, or remove this one's.
  GRAFT_ASSIGN(const std::unique_ptr<LockedFolder> folder,
               LockedFolder::Open(fs::path(path).parent_path() / "."));
  const bool input_stays = inputs != nullptr && !inputs->IsModel(path);
  const absl::StatusOr<fs::path> data_path = ChooseDataPath(path, [&](const fs::path& file) {
    return (input_stays && (inputs->Includes(file) || inputs->IsModel(file))) ||
           ServesAnotherModel(file, path, graph);
  });
  if (!data_path.ok()) return cannot(Cat(data_path.status().message()));
  const Pair pair = {*folder, path, *data_path, PermissionsOfOldWeights(path, *data_path, inputs)};
  for (const Placement placement : {Placement::kAsRead, Placement::kSpill}) {
    if (placement == Placement::kAsRead && !had_external) continue;
    GRAFT_ASSIGN(const auto size, TryWritingBoth(graph, placement, pair, *out));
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
