// What a file holds after its FlatBuffer, other than the data that its tables point to.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/tflite/archive.h"
#include "formats/tflite/schema.h"

namespace graft::tflite {

struct Tail {
  std::vector<Appendix> bytecode;     // LiteRT's code for accelerators, in order.
  std::vector<Appendix> unexplained;  // All else that is not padding.
  std::optional<Archive> archive;
};

// Reads what lies outside `covered`, which is what `root` accounts for. Fails if the tail could not
// be written again.
absl::StatusOr<Tail> ReadTail(std::string_view file, const Record& root, TfliteFlavor flavor,
                              std::vector<Extent> covered);

// Writes `root`, and then the tail of `file`. Where bytecode moves, its operators are told. Fails
// if unexplained bytes would move and the model may hold their position.
absl::Status WriteWithTail(Record root, TfliteFlavor flavor, std::string_view file,
                           const Tail& tail, OutputFile& out);

}  // namespace graft::tflite
