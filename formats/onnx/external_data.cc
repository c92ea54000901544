#include "formats/onnx/external_data.h"

#include <algorithm>

#include <absl/strings/numbers.h>

#include "formats/onnx/schema.h"

namespace graft::onnx {
namespace {

namespace fs = std::filesystem;

// Runtimes can map a tensor that starts on a page. Aligning small ones would only waste space.
constexpr int64_t kPageBytes = 4096;
constexpr int64_t kMinPagedBytes = 16 * kPageBytes;
constexpr int64_t kElementAlignment = 16;

struct Extent {
  std::string_view location;
  uint64_t offset = 0;
  uint64_t length = 0;  // Zero if the tensor's dimensions decide.
};

absl::StatusOr<Extent> ReadExtent(std::string_view proto) {
  Extent extent;
  for (const Field& field : Fields(proto)) {
    if (field.key != TensorProto::kExternalData) continue;
    const std::string_view key = BytesOf(field.bytes, EntryProto::kKey);
    const std::string_view value = BytesOf(field.bytes, EntryProto::kValue);
    if (key == "location") extent.location = value;
    if (key != "offset" && key != "length") continue;
    if (!absl::SimpleAtoi(std::string(value), key == "offset" ? &extent.offset : &extent.length)) {
      return Invalid("the ", key, " of its external data is `", value, "`, not a size");
    }
  }
  if (extent.location.empty() || extent.location.find('\0') != std::string_view::npos) {
    return Invalid("its external data has no location");
  }
  return extent;
}

// With links followed, as far as it exists.
fs::path RealPath(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

fs::path FolderOf(const fs::path& path) {
  return RealPath(path.has_parent_path() ? path.parent_path() : ".");
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

Message Entry(std::string_view key, std::string_view value) {
  return Message().String(EntryProto::kKey, key).String(EntryProto::kValue, value);
}

}  // namespace

ExternalFiles::ExternalFiles(const std::string& model_path)
    : model_(model_path.empty() ? "" : FolderOf(model_path) / fs::path(model_path).filename()) {}

absl::StatusOr<fs::path> ExternalFiles::Resolve(std::string_view location) const {
  if (model_.empty())
    return Invalid("its data is in the file ", location, ", so the model must be loaded by path");
  const fs::path folder = model_.parent_path();
  const fs::path path = (folder / location).lexically_normal();
  fs::path real = RealPath(path);
  // Download caches link both a model and its data into one other folder.
  const bool inside = fs::path(location).is_relative() && IsWithin(path, folder) &&
                      (IsWithin(real, folder) || IsWithin(real, RealPath(model_).parent_path()));
  if (!inside) return Invalid("its external data, ", location, ", is outside the model's folder");
  std::error_code ignored;
  if (!fs::is_regular_file(real, ignored)) {
    return Invalid("its external data, ", location, ", is not a file beside the model");
  }
  return real;
}

absl::StatusOr<std::shared_ptr<const MappedFile>> ExternalFiles::Open(std::string_view location) {
  std::shared_ptr<const MappedFile>& known = by_location_[std::string(location)];
  if (known != nullptr) return known;
  GRAFT_ASSIGN(const fs::path path, Resolve(location));
  if (!files_.contains(path)) {
    GRAFT_ASSIGN(files_[path], MappedFile::Open(path));
    std::error_code ignored;
    permissions_ &= fs::status(path, ignored).permissions();
  }
  return known = files_[path];
}

absl::StatusOr<Tensor> ExternalFiles::Load(std::string_view proto, DType dtype, Shape shape) {
  GRAFT_ASSIGN(Extent extent, ReadExtent(proto));
  GRAFT_ASSIGN(const std::shared_ptr<const MappedFile> file, Open(extent.location));
  if (extent.length == 0) extent.length = PackedBytes(dtype, ElementCount(shape).value_or(0));
  const std::string_view bytes = file->bytes();
  if (extent.offset > bytes.size() || extent.length > bytes.size() - extent.offset) {
    return Invalid("it needs ", Plural(extent.length, "byte"), " at offset ", extent.offset, " of ",
                   extent.location, ", which has only ", bytes.size());
  }
  return Tensor::View(dtype, std::move(shape), bytes.substr(extent.offset, extent.length), file);
}

bool ExternalFiles::Includes(const fs::path& path) const { return files_.contains(RealPath(path)); }

bool ExternalFiles::IsModel(const fs::path& path) const {
  return RealPath(path) == RealPath(model_);
}

Message DataFile::Add(const Tensor& tensor) {
  const int64_t size = tensor.byte_size();
  const auto [entry, added] = offsets_.try_emplace({tensor.address(), size});
  if (added) {
    static constexpr char kZeros[kPageBytes] = {};
    const int64_t alignment = size >= kMinPagedBytes ? kPageBytes : kElementAlignment;
    content_.BorrowRaw(std::string_view(kZeros, -content_.size() & (alignment - 1)));
    entry->second = content_.size();
    content_.BorrowRaw(tensor);
  }
  return Message()
      .Nested(TensorProto::kExternalData, Entry("location", path_.filename().string()))
      .Nested(TensorProto::kExternalData, Entry("offset", Cat(entry->second)))
      .Nested(TensorProto::kExternalData, Entry("length", Cat(size)));
}

absl::StatusOr<fs::path> ChooseDataPath(const fs::path& model_path,
                                        absl::FunctionRef<bool(const fs::path&)> taken) {
  if (RealPath(model_path).parent_path() != FolderOf(model_path)) {
    return Invalid("it is a link into another folder, and external data cannot lie beside both");
  }
  for (int attempt = 0;; ++attempt) {
    fs::path path = Cat(model_path.string(), attempt == 0 ? "" : Cat('.', attempt), ".data");
    // Runtimes refuse data behind a link.
    std::error_code ignored;
    const fs::file_status status = fs::symlink_status(path, ignored);
    if (!fs::exists(status) || (fs::is_regular_file(status) && !taken(path))) return path;
  }
}

}  // namespace graft::onnx
