// Reading files without copying them, and replacing them all at once.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <absl/functional/function_ref.h>

#include "engine/base/status.h"

namespace graft {

// The content of a file. It stays valid when the file is replaced, though not when it is truncated.
class MappedFile {
 public:
  // Maps the file. What cannot be mapped, such as a pipe, is read into memory.
  static absl::StatusOr<std::shared_ptr<const MappedFile>> Open(const std::string& path);
  // Wraps content that is in no file. Its path is empty.
  static std::shared_ptr<const MappedFile> InMemory(std::string bytes);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }
  const std::string& path() const { return path_; }
  // Returns whether the path has come to name another file since this one was mapped.
  bool WasReplaced() const;

 private:
  explicit MappedFile(std::string path) : path_(std::move(path)) {}
  absl::Status Load(int descriptor);

  std::string path_;
  std::string_view bytes_;
  bool mapped_ = false;
  std::pair<uint64_t, uint64_t> identity_;  // The device and the inode of a mapped file.
  std::string copy_;
};

// Where output goes: to a file, or to the end of a string.
struct Destination {
  template <std::convertible_to<std::string> Path>
  Destination(const Path& file) : path(file) {}
  explicit Destination(std::string* out) : path("the model"), memory(out) {}

  std::string path;  // For a string, what messages call it.
  std::string* memory = nullptr;
};

// A file that appears only when it is complete: it is written beside its target and renamed, and
// removed if it is never committed. An existing target keeps its mode, and a symbolic link keeps
// pointing at it. Where the file system allows, it has no name until then, so that not even a
// killed process leaves it behind. It is on the disk before it replaces a file, so a loss of power
// leaves one of the two. A target that is not a regular file, such as /dev/stdout, is written in
// place.
class OutputFile {
 public:
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(const Destination& to);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Appends to the file. Small pieces are gathered; large ones go straight from `bytes` to the
  // file.
  absl::Status Write(std::string_view bytes);
  int64_t size() const { return size_; }
  bool in_place() const { return target_.empty(); }
  // Treats a new file as the successor of one with these permission bits: it gets them, and is on
  // the disk before it appears.
  absl::Status Succeed(uint32_t mode);

  // Ends the writing. After it only the renaming can fail, which matters for a set of files.
  absl::Status Close();
  // Closes the file, if need be, and puts it in place.
  absl::Status Commit();

 private:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}
  absl::Status OpenTemporary();
  absl::Status NameTemporary(absl::FunctionRef<bool(const char*)> make);
  absl::Status WriteThrough(std::string_view bytes);

  std::string path_;    // As the user gave it.
  std::string target_;  // With links resolved.
  std::string temporary_;
  int descriptor_ = -1;
  int unnamed_ = -1;  // Keeps a temporary file without a name alive.
  bool syncs_ = false;
  std::string* memory_ = nullptr;
  std::string pending_;
  int64_t size_ = 0;
};

// Writes `content` through an OutputFile.
absl::Status WriteFile(const Destination& to, std::string_view content);

}  // namespace graft
