// The files beside a model that hold its tensors' data.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>

#include "engine/ir/tensor.h"
#include "formats/file.h"
#include "formats/onnx/schema.h"

namespace graft::onnx {

// The data files of a model being read. Each is mapped once.
class ExternalFiles {
 public:
  explicit ExternalFiles(const std::string& model_path);

  // Returns the tensor that the `external_data` of the TensorProto `proto` locates.
  absl::StatusOr<Tensor> Load(std::string_view proto, DType dtype, Shape shape);

  bool empty() const { return files_.empty(); }
  const auto& files() const { return files_; }
  // Returns the permissions that all of the files gave when they were opened.
  std::filesystem::perms permissions() const { return permissions_; }
  // Returns whether `path` is one of the files, under any name.
  bool Includes(const std::filesystem::path& path) const;
  // Returns whether writing `path` replaces the model, which then needs its files no more.
  bool IsModel(const std::filesystem::path& path) const;

 private:
  absl::StatusOr<std::filesystem::path> Resolve(std::string_view location) const;
  absl::StatusOr<std::shared_ptr<const MappedFile>> Open(std::string_view location);

  std::filesystem::path model_;  // Absolute.
  std::filesystem::perms permissions_ = std::filesystem::perms::all;
  std::map<std::filesystem::path, std::shared_ptr<const MappedFile>> files_;
  absl::flat_hash_map<std::string, std::shared_ptr<const MappedFile>> by_location_;
};

// The one data file of a model being written.
class DataFile {
 public:
  explicit DataFile(std::filesystem::path path) : path_(std::move(path)) {}

  // Borrows the tensor's bytes, and returns the `external_data` fields that locate them.
  Message Add(const Tensor& tensor);

  bool used() const { return !offsets_.empty(); }
  const std::filesystem::path& path() const { return path_; }
  const Message& content() const { return content_; }

 private:
  std::filesystem::path path_;
  Message content_;
  // Tensors that shared their data go on sharing it.
  absl::flat_hash_map<std::pair<const void*, int64_t>, int64_t> offsets_;
};

// Returns where the data of a model written to `model_path` goes: beside it, in the first of a
// series of names that is not `taken`.
absl::StatusOr<std::filesystem::path> ChooseDataPath(
    const std::filesystem::path& model_path,
    absl::FunctionRef<bool(const std::filesystem::path&)> taken);

}  // namespace graft::onnx
