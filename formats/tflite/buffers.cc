#include "formats/tflite/buffers.h"

#include <absl/container/flat_hash_set.h>

#include "engine/ir/pieces.h"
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
  const Record::Field& field = entry[buffer::kData];
  if (const auto old = read_.find({field.address(), field.byte_size()}); old != read_.end())
    return old->second;
  Tensor data = field.deferred != nullptr
                    ? *field.deferred
                    : *Tensor::View(DType::kU8, {field.byte_size()}, field.bytes, nullptr);
  std::vector<std::pair<Tensor, int>>& candidates = added_[HashOfBytes(data)];
  for (const auto& [other, index] : candidates) {
    if (SameBytes(data, other)) return index;
  }
  return candidates.emplace_back(std::move(data), AddBuffer(root_, std::move(entry))).second;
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
    const Record::Field& data = entry[buffer::kData];
    if (counted.insert(data.address()).second) inside += data.byte_size();
  }
  if (inside <= max_inside_bytes) return;
  const std::vector<bool> of_tensors = TensorBuffers(root);
  for (size_t i = 0; i < of_tensors.size(); ++i) {
    Record& entry = root.EditTables(model::kBuffers)[i];
    if (!of_tensors[i] || entry[buffer::kData].byte_size() == 0) continue;
    Record::Field data = entry[buffer::kData];
    data.type = kOutsidePosition;
    entry.Clear(buffer::kData);
    entry.SetNumber(buffer::kSize, kLong, data.byte_size());
    entry.Edit(buffer::kPosition, kOutsidePosition) = std::move(data);
  }
  if (!HasMetadata(root, kBufferLocation))
    AddMetadata(root, kBufferLocation, "outside flatbuffers");
}

}  // namespace graft::tflite
