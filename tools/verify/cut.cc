#include "tools/verify/cut.h"

#include <numeric>

namespace graft::verify {

std::vector<int> RootResults(const Case& whole) {
  const Sample::Node& root = whole.sample.nodes[whole.root];
  std::vector<int> results(root.num_outputs);
  std::iota(results.begin(), results.end(), root.first_output);
  return results;
}

std::optional<Case> WithOutputs(const Case& whole, std::vector<int> outputs) {
  const Sample& all = whole.sample;
  std::vector<bool> needs_value(all.values.size());
  std::vector<bool> needs_node(all.nodes.size());
  for (const int output : outputs) needs_value[output] = true;
  for (size_t index = all.nodes.size(); index-- > 0;) {
    const Sample::Node& node = all.nodes[index];
    const auto results = needs_value.begin() + node.first_output;
    if (std::count(results, results + node.num_outputs, true) == 0) continue;
    needs_node[index] = true;
    std::fill_n(results, node.num_outputs, true);
    for (const int operand : node.operands) {
      if (operand != kAbsent) needs_value[operand] = true;
    }
  }
  if (!needs_node[whole.root]) return std::nullopt;

  Case part = {{all.catalog, all.dialect, all.versions}};
  std::vector<int> places(all.values.size(), kAbsent);
  for (size_t value = 0; value < all.values.size(); ++value) {
    if (!needs_value[value]) continue;
    places[value] = static_cast<int>(part.sample.values.size());
    part.sample.values.push_back(all.values[value]);
  }
  for (size_t index = 0; index < all.nodes.size(); ++index) {
    if (!needs_node[index]) continue;
    if (index == whole.root) part.root = static_cast<int>(part.sample.nodes.size());
    Sample::Node& node = part.sample.nodes.emplace_back(all.nodes[index]);
    node.first_output = places[node.first_output];
    for (int& operand : node.operands) operand = operand == kAbsent ? kAbsent : places[operand];
  }
  for (int& output : outputs) output = places[output];
  part.sample.outputs = std::move(outputs);
  return part;
}

std::optional<Case> WithInputFor(const Case& whole, int value) {
  Case cut = whole;
  const Sample::Value& result = whole.sample.values[value];
  if (result.tensor.dtype() == DType::kOther) return std::nullopt;  // No test can give a sequence.
  Type type = result.tensor.type();
  type.quantization = result.type.quantization;
  cut.sample.values.push_back({ValueKind::kInput, result.tensor, std::move(type)});
  for (Sample::Node& node : cut.sample.nodes)
    std::ranges::replace(node.operands, value, static_cast<int>(whole.sample.values.size()));
  return WithOutputs(cut, whole.sample.outputs);
}

}  // namespace graft::verify
