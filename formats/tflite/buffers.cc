#include "formats/tflite/buffers.h"

#include <absl/container/flat_hash_set.h>

#include "formats/tflite/metadata.h"

namespace graft::tflite {
namespace {

// For each buffer, whether a tensor has it.
std::vector<bool> TensorBuffers(const Record& root) {
  std::vector<bool> used(root.tables(model::kBuffers).size());
  for (const Record& entry : root.tables(model::kSubgraphs)) {
    for (const Record& tensor : entry.tables(subgraph::kTensors))
      used[tensor.number(tensor::kBuffer)] = true;
  }
  return used;
}

std::vector<bool> UsedBuffers(const Record& root) {
  std::vector<bool> used = TensorBuffers(root);
  for (const int64_t index : MetadataBuffers(root)) used[index] = true;
  return used;
}

}  // namespace

BufferPool::BufferPool(Record& root) : root_(root) {
  const std::vector<bool> of_tensors = TensorBuffers(root);
  for (int i = 1; i < of_tensors.size(); ++i) {
    const std::string_view data = DataOf(root.tables(model::kBuffers)[i]);
    if (of_tensors[i] && !data.empty()) read_.try_emplace({data.data(), data.size()}, i);
  }
}

int BufferPool::IndexOf(Record entry) {
  const std::string_view data = DataOf(entry);
  if (const auto old = read_.find({data.data(), data.size()}); old != read_.end())
    return old->second;
  const auto [found, is_new] = added_.try_emplace(data);
  if (is_new) found->second = AddBuffer(root_, std::move(entry));
  return found->second;
}

void EmptyAbandonedBuffers(const Record& before, Record& after) {
  const std::vector<bool> was_used = UsedBuffers(before);
  const std::vector<bool> is_used = UsedBuffers(after);
  for (size_t i = 0; i < was_used.size(); ++i) {
    if (was_used[i] && !is_used[i]) after.EditTables(model::kBuffers)[i] = {};
  }
}

void MoveWeightsOutside(Record& root, int64_t max_inside_bytes) {
  int64_t inside = 0;
  absl::flat_hash_set<const void*> counted;
  for (const Record& entry : root.tables(model::kBuffers)) {
    const std::string_view data = entry.bytes(buffer::kData);
    if (counted.insert(data.data()).second) inside += std::ssize(data);
  }
  if (inside <= max_inside_bytes) return;
  const std::vector<bool> of_tensors = TensorBuffers(root);
  for (size_t i = 0; i < of_tensors.size(); ++i) {
    Record& entry = root.EditTables(model::kBuffers)[i];
    if (!of_tensors[i] || entry.bytes(buffer::kData).empty()) continue;
    Record::Field data = entry[buffer::kData];
    data.type = kOutsidePosition;
    entry.Clear(buffer::kData);
    entry.SetNumber(buffer::kSize, kLong, std::ssize(data.bytes));
    entry.Edit(buffer::kPosition, kOutsidePosition) = std::move(data);
  }
  if (!HasMetadata(root, kBufferLocation))
    AddMetadata(root, kBufferLocation, "outside flatbuffers");
}

}  // namespace graft::tflite
