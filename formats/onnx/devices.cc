#include "formats/onnx/devices.h"

#include <absl/container/flat_hash_map.h>

namespace graft::onnx {
namespace {

using Renamings = absl::flat_hash_map<std::string_view, std::string_view>;

std::vector<std::string_view> NamesIn(std::string_view node, Key key) {
  std::vector<std::string_view> names;
  for (const Field& field : Fields(node)) {
    if (field.key == key) names.push_back(field.bytes);
  }
  return names;
}

// Where two tensors have become one, the first sharding counts.
Message Renamed(std::string_view configuration, const Renamings& renamings) {
  Message out;
  absl::flat_hash_map<std::string_view, std::string_view> sharded;  // From new names to old ones.
  for (const Field& field : Fields(configuration)) {
    if (field.key != DeviceConfigurationProto::kSharding) {
      out.BorrowRaw(field.whole);
      continue;
    }
    const std::string_view was = BytesOf(field.bytes, ShardingProto::kTensorName);
    const std::string_view is = renamings.contains(was) ? renamings.at(was) : was;
    if (sharded.try_emplace(is, was).first->second == was)
      out.Nested(field.key, WithString(field.bytes, ShardingProto::kTensorName, is));
  }
  return out;
}

}  // namespace

Message DeviceConfigurations(std::string_view original, const Message& written) {
  if (!FindField(original, NodeProto::kDeviceConfiguration)) return {};
  const std::string node = written.ToString();
  Renamings renamings;
  for (const Key key : {NodeProto::kInput, NodeProto::kOutput}) {
    const std::vector<std::string_view> before = NamesIn(original, key);
    const std::vector<std::string_view> after = NamesIn(node, key);
    for (size_t i = 0; i < std::min(before.size(), after.size()); ++i)
      renamings.try_emplace(before[i], after[i]);
  }
  Message out;
  for (const Field& field : Fields(original)) {
    if (field.key == NodeProto::kDeviceConfiguration)
      out.Nested(field.key, Renamed(field.bytes, renamings));
  }
  return out;
}

}  // namespace graft::onnx
