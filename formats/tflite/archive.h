// The zip archive of labels and vocabularies that may follow a model.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/status.h"

namespace graft::tflite {

struct Archive {
  int64_t start = 0;
  // Where in the file it has positions that count from the start of the model. There are none if it
  // was appended as it was.
  std::vector<int64_t> position_fields;
};

// Returns the archive that ends `file`, if there is one and it starts no earlier than `from`.
absl::StatusOr<std::optional<Archive>> FindArchive(std::string_view file, int64_t from);

// Returns the bytes that the archive of `file` must have to start at `position`.
absl::StatusOr<std::string> MovedArchive(std::string_view file, const Archive& archive,
                                         int64_t position);

}  // namespace graft::tflite
