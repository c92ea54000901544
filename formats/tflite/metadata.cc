#include "formats/tflite/metadata.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "engine/tensor.h"

namespace graft::tflite {
namespace {

constexpr size_t kWord = sizeof(uint32_t);

void AppendWord(std::string& out, size_t number) {
  const auto word = static_cast<uint32_t>(number);
  out.append(reinterpret_cast<const char*>(&word), kWord);
}

// A count, and for each operator of the first subgraph its index and a list of its origins.
absl::StatusOr<std::string> RebuiltOpTable(std::string_view table,
                                           const std::vector<Lineage>& operators) {
  absl::flat_hash_map<int64_t, std::string_view> origins;  // With their count.
  for (size_t at = kWord; at < table.size();) {
    const Elements<uint32_t> words = {&table[at]};
    const size_t left = (table.size() - at) / kWord;
    if (left < 2 || words[1] > left - 2) return Invalid("it is damaged");
    const std::string_view list = table.substr(at + kWord, (words[1] + size_t{1}) * kWord);
    origins[words[0]] = list;
    at += kWord + list.size();
  }
  // An operator that replaces none serves one that follows it.
  std::vector<std::string_view> lists(operators.size() + 1);
  for (size_t i = operators.size(); i-- > 0;)
    lists[i] = operators[i].source < 0 ? lists[i + 1] : origins[operators[i].source];
  std::string out;
  AppendWord(out, lists.size() - std::ranges::count(lists, ""));
  for (size_t i = 0; i < lists.size(); ++i) {
    if (lists[i].empty()) continue;
    AppendWord(out, i);
    out += lists[i];
  }
  return out;
}

// Varints: a version, a count of subgraphs, and for each a count of pairs of operators, of which
// the first must run before the second.
absl::StatusOr<std::string> RenumberedDependencies(
    std::string_view table, const std::vector<std::vector<Lineage>>& subgraphs) try {
  const char* at = table.data();
  std::string out;
  const auto next = [&] { return protozero::decode_varint(&at, table.data() + table.size()); };
  const auto put = [&out](uint64_t number) {
    protozero::add_varint_to_buffer(&out, number);
    return number;
  };
  if (put(next()) != 1 || put(next()) != subgraphs.size())
    return Unsupported("it is of an unknown version, or for other subgraphs");
  for (const std::vector<Lineage>& operators : subgraphs) {
    absl::flat_hash_map<int64_t, int> positions;
    for (int i = 0; i < operators.size(); ++i) {
      if (operators[i].is_same) positions[operators[i].source] = i;
    }
    for (uint64_t pairs = put(next()); pairs > 0; --pairs) {
      const auto first = positions.find(protozero::decode_zigzag64(next()));
      const auto second = positions.find(protozero::decode_zigzag64(next()));
      if (first == positions.end() || second == positions.end() || first->second > second->second)
        return Unsupported("the rules removed or reordered operators that it orders");
      put(protozero::encode_zigzag64(first->second));
      put(protozero::encode_zigzag64(second->second));
    }
  }
  return out;
} catch (const protozero::exception&) {
  return Invalid("it is damaged");
}

int AddContent(Record& root, std::string content) {
  Record entry;
  entry.SetBytes(buffer::kData, 'D', std::move(content));
  return AddBuffer(root, std::move(entry));
}

}  // namespace

bool HasMetadata(const Record& root, std::string_view name) {
  return std::ranges::any_of(root.tables(model::kMetadata), [name](const Record& entry) {
    return entry.bytes(metadata::kName) == name;
  });
}

std::vector<int64_t> MetadataBuffers(const Record& root) {
  const std::vector<int> listed = root.numbers(model::kMetadataBuffers);
  std::vector<int64_t> indices(listed.begin(), listed.end());
  for (const Record& entry : root.tables(model::kMetadata))
    indices.push_back(entry.number(metadata::kBuffer));
  return indices;
}

absl::Status CheckBuffer(const Record& root, int64_t index) {
  const bool exists = index >= 0 && index < std::ssize(root.tables(model::kBuffers));
  return exists ? absl::OkStatus() : Invalid("there is no buffer ", index);
}

int AddBuffer(Record& root, Record entry) {
  std::vector<Record>& buffers = root.EditTables(model::kBuffers);
  if (buffers.empty()) buffers.emplace_back();  // Buffer 0 stands for no data.
  buffers.push_back(std::move(entry));
  return static_cast<int>(buffers.size()) - 1;
}

void AddMetadata(Record& root, std::string_view name, std::string content) {
  Record entry;
  entry.SetBytes(metadata::kName, 's', std::string(name));
  entry.SetNumber(metadata::kBuffer, 'i', AddContent(root, std::move(content)));
  root.EditTables(model::kMetadata).push_back(std::move(entry));
}

absl::Status UpdateMetadata(Record& root, const std::vector<std::vector<Lineage>>& operators,
                            std::vector<std::string>& warnings) {
  if (!root.has(model::kMetadata)) return absl::OkStatus();
  std::vector<Record> kept;
  for (Record& entry : std::exchange(root.EditTables(model::kMetadata), {})) {
    const std::string_view name = entry.bytes(metadata::kName);
    if (name == "OfflineMemoryAllocation" || name == "ONE_execution_plan_table") {
      warnings.push_back(Cat("the metadata ", name,
                             " was dropped, since it plans memory for the graph as it was"));
      continue;
    }
    if (const bool is_op_table = name == "ONE_op_table";
        is_op_table || name == "model_control_dependencies") {
      const std::string_view old =
          DataOf(root.tables(model::kBuffers)[entry.number(metadata::kBuffer)]);
      absl::StatusOr<std::string> content =
          is_op_table ? RebuiltOpTable(old, operators[0]) : RenumberedDependencies(old, operators);
      if (!content.ok()) return InContext(Cat("the metadata ", name), content.status());
      entry.SetNumber(metadata::kBuffer, 'i', AddContent(root, *std::move(content)));
    }
    kept.push_back(std::move(entry));
  }
  root.EditTables(model::kMetadata) = std::move(kept);
  return absl::OkStatus();
}

}  // namespace graft::tflite
