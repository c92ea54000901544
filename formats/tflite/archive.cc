#include "formats/tflite/archive.h"

#include <algorithm>
#include <cstring>

namespace graft::tflite {
namespace {

// The record that ends an archive.
constexpr std::string_view kEndMark = "PK\5\6";
constexpr int64_t kEndDirectorySize = 12;
constexpr int64_t kEndDirectoryPosition = 16;
constexpr int64_t kEndCommentSize = 20;
constexpr int64_t kEndBytes = 22;
// An entry of the directory, which three texts follow.
constexpr std::string_view kEntryMark = "PK\1\2";
constexpr int64_t kEntryTextSizes = 28;
constexpr int64_t kEntryPosition = 42;
constexpr int64_t kEntryBytes = 46;

template <typename T>
int64_t NumberAt(std::string_view bytes, int64_t at) {
  T number;
  std::memcpy(&number, &bytes[at], sizeof number);
  return number;
}

// Or -1.
int64_t FindEnd(std::string_view file) {
  const int64_t last = std::ssize(file) - kEndBytes;
  for (int64_t at = last; at >= 0 && last - at <= UINT16_MAX; --at) {
    if (file.substr(at).starts_with(kEndMark) &&
        NumberAt<uint16_t>(file, at + kEndCommentSize) == last - at)
      return at;
  }
  return -1;
}

}  // namespace

absl::StatusOr<std::optional<Archive>> FindArchive(std::string_view file, int64_t from) {
  const int64_t end = FindEnd(file);
  if (end < from) return std::nullopt;
  absl::Status unreadable =
      Unsupported("the zip archive after the model is damaged, or is a Zip64");
  const int64_t directory = end - NumberAt<uint32_t>(file, end + kEndDirectorySize);
  // What its positions count from: the start of the model, unless it was appended as it was.
  const int64_t origin = directory - NumberAt<uint32_t>(file, end + kEndDirectoryPosition);
  if (origin < 0) return unreadable;

  std::vector<int64_t> fields = {end + kEndDirectoryPosition};
  for (int64_t at = directory; at < end;) {
    if (end - at < kEntryBytes || !file.substr(at).starts_with(kEntryMark)) return unreadable;
    fields.push_back(at + kEntryPosition);
    int64_t texts = 0;
    for (const int64_t skip : {0, 2, 4})
      texts += NumberAt<uint16_t>(file, at + kEntryTextSizes + skip);
    at += kEntryBytes + texts;
  }
  int64_t start = directory;
  for (const int64_t field : fields)
    start = std::min(start, origin + NumberAt<uint32_t>(file, field));
  if (start < from) return std::nullopt;
  if (origin > 0) fields.clear();
  return Archive{start, std::move(fields)};
}

absl::StatusOr<std::string> MovedArchive(std::string_view file, const Archive& archive,
                                         int64_t position) {
  std::string bytes(file.substr(archive.start));
  for (const int64_t field : archive.position_fields) {
    const int64_t moved = NumberAt<uint32_t>(file, field) - archive.start + position;
    if (moved >= UINT32_MAX) return Unsupported("a zip archive cannot follow a model of 4 GiB");
    std::memcpy(&bytes[field - archive.start], &moved, sizeof(uint32_t));
  }
  return bytes;
}

}  // namespace graft::tflite
