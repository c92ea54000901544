// The model's metadata, and the archive that may follow it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/tflite/schema.h"

namespace graft::tflite {

inline constexpr std::string_view kCompressionMetadata = "COMPRESSION_METADATA";

bool HasMetadata(const Record& root, std::string_view name);
std::vector<int64_t> MetadataBuffers(const Record& root);
absl::Status CheckBuffer(const Record& root, int64_t index);

// Appends a Buffer table, and returns its index.
int AddBuffer(Record& root, Record entry);
void AddMetadata(Record& root, std::string_view name, std::string content);

// An operator that is written, and the one that was read whose metadata it carries, or -1.
struct Lineage {
  int source;
  bool is_same;  // It is that operator, or that operator applied again.
};

// After a change: renumbers the metadata that refers to operators, and drops what cannot hold any
// more, with a warning. `operators` has a list for each subgraph.
absl::Status UpdateMetadata(Record& root, const std::vector<std::vector<Lineage>>& operators,
                            std::vector<std::string>& warnings);

// The zip archive at the end of `file`, if any, as it must be to start at `position`.
absl::StatusOr<std::string> MovedArchive(std::string_view file, int64_t position);

}  // namespace graft::tflite
