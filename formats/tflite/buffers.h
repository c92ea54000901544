// The buffers that hold the data of a model's tensors.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "formats/tflite/schema.h"

namespace graft::tflite {

// Finds buffers for new constants. One that still lies in a tensor's buffer gets that, and equal
// ones share theirs, in whatever subgraph.
class BufferPool {
 public:
  // `root` must outlive the pool.
  explicit BufferPool(Record& root);

  // Returns the index of a buffer that has the data of the Buffer table `entry`.
  int IndexOf(Record entry);

 private:
  Record& root_;
  absl::flat_hash_map<std::pair<const void*, size_t>, int> read_;  // By where the data lies.
  absl::flat_hash_map<uint64_t, std::vector<std::pair<Tensor, int>>> added_;  // By their bytes.
};

// Empties the buffers that tensors used `before` and no longer use `after`. Buffers keep their
// indices, since metadata that graft does not know may hold them.
void EmptyAbandonedBuffers(const Record& before, Record& after);

// Moves the data of tensors after the FlatBuffer, if the model has more than `max_inside_bytes` of
// data.
void MoveWeightsOutside(Record& root, int64_t max_inside_bytes);

}  // namespace graft::tflite
