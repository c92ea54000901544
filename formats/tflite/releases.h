// Which release of TFLite a model needs, as its metadata `min_runtime_version` says.
#pragma once

#include <array>
#include <string_view>

#include "formats/tflite/schema.h"

namespace graft::tflite {

// The major, minor and patch numbers.
using Release = std::array<int, 3>;

// Parses a release such as "2.14.1". A number that `text` lacks is 0.
Release ParseRelease(std::string_view text);

// Returns the first release that has all the model's builtin operators in their versions. Those
// that TFLite's table lacks do not count.
Release ReleaseNeeded(const Record& root, TfliteFlavor flavor);

}  // namespace graft::tflite
