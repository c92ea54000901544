#include "formats/tflite/ranges.h"

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>

#include "engine/analysis/facts.h"
#include "engine/ir/swap.h"
#include "formats/tflite/schema.h"

namespace graft::tflite {
namespace {

size_t CountOf(const Record& range) {
  return range.bytes(quantization::kMin).size() / sizeof(float);
}

// Whether the result has every element of the first operand, and no other.
bool Permutes(const OpDef& op) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"DepthToSpace", "ExpandDims", "Reshape", "ReverseSequence",
                                       "ReverseV2", "SpaceToDepth", "Squeeze", "Transpose"});
  return op.moves_data && std::ranges::count(kNames, op.name) > 0;
}

// Returns the new results that the replacements need, the newest first.
std::vector<ValueId> NeededResults(const Graph& graph, const std::vector<Swap>& swaps,
                                   ValueId first_new) {
  std::vector<bool> needed(graph.value_limit() - first_new.index);
  const auto need = [&](ValueId value) {
    if (value && value.index >= first_new.index) needed[value.index - first_new.index] = true;
  };
  for (const Swap& swap : swaps) need(swap.after);
  std::vector<ValueId> results;
  for (size_t i = needed.size(); i-- > 0;) {
    const ValueId value(first_new.index + i);
    if (!needed[i] || graph.value(value).kind != ValueKind::kResult) continue;
    results.push_back(value);
    for (const ValueId operand : graph.Operands(graph.value(value).producer)) need(operand);
  }
  return results;
}

}  // namespace

const Record* RangeIn(const Record& entry) {
  const Record& table = entry.table(tensor::kQuantization);
  const bool has_bound =
      !table.bytes(quantization::kMin).empty() || !table.bytes(quantization::kMax).empty();
  return has_bound && table.bytes(quantization::kScales).empty() ? &table : nullptr;
}

void WriteRange(const Record* range, Record& entry) {
  if (range == nullptr && RangeIn(entry) == nullptr) return;
  if (!entry.table(tensor::kQuantization).bytes(quantization::kScales).empty()) return;
  entry.SetTable(tensor::kQuantization, range != nullptr ? *range : Record());
}

Record MeasuredRange(const Tensor& constant, const Record& like) {
  const int64_t axis = like.number(quantization::kAxis);
  const Shape& shape = constant.shape();
  const bool per_axis = CountOf(like) > 1 && axis >= 0 && axis < constant.rank() &&
                        std::cmp_equal(shape[axis], CountOf(like));
  const int64_t count = per_axis ? shape[axis] : 1;
  const int64_t stride =
      per_axis ? ElementCount(std::span(shape).subspan(axis + 1)).value_or(1) : 1;
  std::vector<float> least(count, std::numeric_limits<float>::max());
  std::vector<float> most(count, std::numeric_limits<float>::lowest());
  for (int64_t i = 0; i < constant.size(); ++i) {
    const auto element = static_cast<float>(constant.GetDouble(i));
    const int64_t index = i / stride % count;
    least[index] = std::min(least[index], element);
    most[index] = std::max(most[index], element);
  }
  Record range;
  range.SetNumbers(quantization::kMin, kFloats, least);
  range.SetNumbers(quantization::kMax, kFloats, most);
  if (per_axis) range.SetNumber(quantization::kAxis, kInt, axis);
  return range;
}

void CalibratedRanges::Set(ValueId value, const Record* table) {
  if (table == nullptr) return;
  if (tables_.size() <= value.index) tables_.resize(value.index + 1);
  tables_[value.index] = table;
}

// Ranges along an axis do not hold once the elements have moved.
void CalibratedRanges::Share(ValueId from, ValueId to) {
  if (Of(to) == nullptr && Of(from) != nullptr && CountOf(*Of(from)) <= 1) Set(to, Of(from));
}

absl::Status CalibratedRanges::CarryOver(Facts& facts, const std::vector<Swap>& swaps,
                                         ValueId first_new) {
  if (tables_.empty()) return absl::OkStatus();
  const Graph& graph = facts.graph();
  // Attempts that were taken back have left entries for these ids.
  tables_.resize(std::min<size_t>(tables_.size(), first_new.index));
  const auto is_new_result = [&](ValueId value) {
    return value.index >= first_new.index && graph.value(value).kind == ValueKind::kResult;
  };
  bool replaces_range = false;
  for (const auto& [before, after] : swaps) {
    if (Of(before) == nullptr) continue;
    replaces_range = true;
    if (is_new_result(after)) Set(after, Of(before));
    if (Of(after) == nullptr && graph.constant(after) == nullptr)
      return Invalid("the `min` and `max` of `", graph.name(before), "` would be lost");
  }
  const std::vector<ValueId> results = NeededResults(graph, swaps, first_new);
  for (const ValueId value : results) {
    const NodeId node = graph.value(value).producer;
    if (Permutes(graph.op(node)) && is_new_result(graph.operand(node, 0)))
      Share(value, graph.operand(node, 0));
  }
  for (const ValueId value : std::views::reverse(results)) {
    const NodeId node = graph.value(value).producer;
    if (graph.op(node).moves_data) Share(graph.operand(node, 0), value);
    if (replaces_range && Of(value) == nullptr && IsFloat(facts.TypeOf(value).dtype)) {
      return Invalid("the file records `min` and `max`, and nothing says those of the new ",
                     graph.op(node).name);
    }
  }
  return absl::OkStatus();
}

}  // namespace graft::tflite
