#include "tools/prove/cases/form.h"

#include "tools/prove/symbolic/step.h"

namespace graft::prove {

using verify::kAbsent;
using verify::Sample;

int64_t Form::Elements() const {
  int64_t count = 0;
  for (int i = 0; i < std::ssize(is_free); ++i)
    count += IsLeaf(i) ? sample.values[i].tensor.size() : 0;
  return count;
}

int64_t Form::LargestLeaf() const {
  int64_t largest = 1;
  for (size_t i = 0; i < is_free.size(); ++i)
    largest = std::max(largest, is_free[i] ? sample.values[i].tensor.size() : 0);
  return largest;
}

bool Form::HasEmptyLeaf() const {
  for (size_t i = 0; i < is_free.size(); ++i) {
    if (is_free[i] && sample.values[i].tensor.size() == 0) return true;
  }
  return false;
}

bool Form::IsTag(const Datum& param) const {
  return param.Is(Datum::Kind::kFloat) && std::ranges::count(tags, param.as_double()) > 0;
}

std::optional<double> Form::TakeTag(std::span<const double> all) {
  if (tags.size() == all.size()) return std::nullopt;
  return tags.emplace_back(all[tags.size()]);
}

void Form::Retype(int value, DType dtype, const Shape& shape) {
  Sample::Value& leaf = sample.values[value];
  const double first = leaf.tensor.size() > 0 ? leaf.tensor.GetDouble(0) : 0;
  if (shape == leaf.tensor.shape() && !is_free[value]) {
    leaf.tensor = ConvertExactly(leaf.tensor, dtype).value_or(leaf.tensor);
  } else {
    leaf.tensor = Filled(dtype, shape, first);
  }
  if (leaf.kind != ValueKind::kInput) return;
  leaf.type.dtype = leaf.tensor.dtype();
  if (!leaf.type.has_rank()) return;
  // An axis that was symbolic stays so, and shares its name with the others of its size.
  Dims dims(shape.begin(), shape.end());
  for (size_t back = 1; back <= std::min(dims.size(), leaf.type.shape->size()); ++back) {
    Dim& dim = dims[dims.size() - back];
    if (!leaf.type.shape->rbegin()[back - 1].is_number()) dim = Dim::Symbol(Cat('n', dim.number()));
  }
  leaf.type.shape = std::move(dims);
}

std::vector<bool> Form::StructuralValues() const {
  std::vector<bool> is_structural(sample.values.size());
  for (size_t index = sample.nodes.size(); index-- > 0;) {
    const Sample::Node& node = sample.nodes[index];
    const std::string& name = node.op->name;
    const auto results = is_structural.begin() + node.first_output;
    const bool hands_on = std::count(results, results + node.num_outputs, true) > 0 &&
                          name != "Shape" && name != "Size" && name != "Rank";
    for (int i = 0; i < std::ssize(node.operands); ++i) {
      if (node.operands[i] != kAbsent && (hands_on || IsStructural(*node.op, i)))
        is_structural[node.operands[i]] = true;
    }
  }
  return is_structural;
}

std::string Form::Structure() const {
  std::string text;
  for (const Sample::Node& node : sample.nodes) {
    Append(text, node.op->id, '(');
    for (const int operand : node.operands) {
      if (operand != kAbsent && !IsLeaf(operand)) Append(text, operand - node.first_output);
      Append(text, operand == kAbsent                                 ? '-'
                   : sample.values[operand].kind == ValueKind::kInput ? 'x'
                                                                      : 'c');
    }
  }
  return text;
}

std::string Form::Identity() const {
  std::string text = Cat(root, '/', Join(sample.outputs));
  for (const auto& [name, version] : sample.versions) Append(text, name, version);
  for (int i = 0; i < std::ssize(sample.values); ++i) {
    const Sample::Value& leaf = sample.values[i];
    if (!IsLeaf(i)) continue;
    Append(text, ';', static_cast<int>(leaf.kind), static_cast<int>(leaf.tensor.dtype()), ':',
           Join(leaf.tensor.shape()), leaf.kind == ValueKind::kInput ? leaf.type.ToString() : "",
           is_free[i] ? "?" : leaf.tensor.bytes());
  }
  for (const Sample::Node& node : sample.nodes) {
    Append(text, ';', node.op->id, '(', Join(node.operands), ')', node.num_outputs);
    for (const Datum& param : node.params) Append(text, ',', param.is_none() ? 0 : param.Hash());
  }
  return text;
}

std::string Form::ToString() const {
  std::vector<std::string> names(sample.values.size());
  std::vector<std::string> parts;
  std::vector<int> uses(sample.values.size());
  for (const Sample::Node& node : sample.nodes) {
    for (const int operand : node.operands) {
      if (operand != kAbsent) ++uses[operand];
    }
  }
  const auto name = [&](int value, std::string text, bool needs_name) {
    if (needs_name) parts.push_back(Cat('v', parts.size(), " = ", text));
    names[value] = needs_name ? Cat('v', parts.size() - 1) : std::move(text);
  };
  for (int i = 0; i < std::ssize(sample.values); ++i) {
    const Sample::Value& leaf = sample.values[i];
    if (!IsLeaf(i)) continue;
    const bool is_input = leaf.kind == ValueKind::kInput;
    std::string text = is_free[i] ? Cat(is_input ? "" : "const ", leaf.tensor.type().ToString())
                                  : Cat(is_input ? "input " : "", ToNested(leaf.tensor).ToString());
    if (is_input && leaf.type.shape != leaf.tensor.type().shape)
      Append(text, " declared as ", leaf.type.ToString());
    name(i, std::move(text), uses[i] > 1);
  }
  for (const Sample::Node& node : sample.nodes) {
    std::vector<std::string> arguments;
    for (const int operand : node.operands)
      arguments.push_back(operand == kAbsent ? "none" : names[operand]);
    for (int i = 0; i < node.op->num_params(); ++i) {
      const Datum& param = node.params[i];
      if (!param.is_none())
        arguments.push_back(
            Cat(node.op->param(i).name, ": ", IsTag(param) ? "?" : param.ToString()));
    }
    const int first = node.first_output;
    const std::string text = Cat(node.op->name, '(', Join(arguments), ')');
    if (uses[first] == 0 && node.num_outputs == 1)
      parts.push_back(text);
    else
      name(first, text, uses[first] > 1 || node.num_outputs > 1);
    for (int i = 1; i < node.num_outputs; ++i) names[first + i] = Cat(names[first], '[', i, ']');
  }
  for (const auto& [domain, version] : sample.versions) parts.push_back(Cat("opset ", version));
  return Join(parts, "; ");
}

}  // namespace graft::prove
