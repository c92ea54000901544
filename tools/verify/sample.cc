#include "tools/verify/sample.h"

#include "engine/analysis/node_view.h"
#include "engine/ir/order.h"
#include "formats/table/table.h"

namespace graft::verify {

bool HasQuantization(const Dialect& dialect) { return NativeFormatOf(dialect).has_quantized_types; }

std::vector<Tensor> Sample::Inputs() const {
  std::vector<Tensor> tensors;
  for (const Value& value : values) {
    if (value.kind == ValueKind::kInput) tensors.push_back(value.tensor);
  }
  return tensors;
}

std::vector<Tensor> Sample::Outputs() const {
  std::vector<Tensor> tensors;
  tensors.reserve(outputs.size());
  for (const int output : outputs) tensors.push_back(values[output].tensor);
  return tensors;
}

int64_t Sample::Size() const {
  int64_t size = 100 * std::ssize(nodes) + 4 * std::ssize(outputs) + std::ssize(versions);
  std::vector<int64_t> uses(values.size());
  for (const Node& node : nodes) {
    size += std::ranges::count_if(node.params, [](const Datum& d) { return !d.is_none(); });
    for (const int operand : node.operands) {
      if (operand != kAbsent) ++uses[operand];
    }
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const Value& value = values[i];
    int64_t own = 4 * value.tensor.size() + 2 * int64_t{value.tensor.rank()} + 1;
    own += value.tensor.dtype() != DType::kF32;
    // An empty tensor is small, but shows nothing.
    if (value.tensor.size() == 0) own += 200;
    if (value.kind == ValueKind::kInput) own += value.type.shape != value.tensor.type().shape;
    // One leaf in two roles is harder to read than two.
    size += value.kind != ValueKind::kResult && uses[i] > 1 ? (own + 1) * uses[i] : own;
  }
  // So is a graph that a rule can fold away.
  return size + (std::ranges::count(values, ValueKind::kInput, &Value::kind) == 0 ? 30 : 0);
}

Graph ToGraph(const Sample& sample, bool defaults) {
  Graph graph(sample.catalog, sample.dialect);
  graph.TrustDeclarations();
  graph.mutable_region(Graph::kMain).versions = sample.versions;
  std::vector<ValueId> ids(sample.values.size());
  int inputs = 0;
  int constants = 0;
  for (size_t i = 0; i < ids.size(); ++i) {
    const Sample::Value& value = sample.values[i];
    if (value.kind == ValueKind::kInput) {
      ids[i] = graph.AddInput(Graph::kMain, Cat('x', inputs++), value.type,
                              defaults ? std::optional(value.tensor) : std::nullopt);
    } else if (value.kind == ValueKind::kConstant) {
      ids[i] = graph.AddConstant(Graph::kMain, value.tensor);
      graph.SetName(ids[i], Cat('c', constants++));
    }
  }
  int results = 0;
  for (const Sample::Node& node : sample.nodes) {
    std::vector<ValueId> operands;
    for (const int operand : node.operands)
      operands.push_back(operand == kAbsent ? ValueId() : ids[operand]);
    const NodeId id =
        graph.AddNode(Graph::kMain, *node.op, operands, node.params, node.num_outputs);
    for (int i = 0; i < node.num_outputs; ++i) {
      ids[node.first_output + i] = graph.output(id, i);
      graph.SetName(graph.output(id, i), Cat('v', results++));
    }
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    const Sample::Value& value = sample.values[i];
    if (value.type.quantization && value.kind != ValueKind::kInput) {
      const DType held = value.tensor.dtype();
      const Type type = {.dtype = held == DType::kUnknown ? value.type.dtype : held,
                         .quantization = value.type.quantization};
      graph.SetDeclaredType(ids[i], graph.Intern(type));
    }
  }
  std::vector<Port> ports;
  std::vector<ValueId> outputs;
  for (const int output : sample.outputs) {
    outputs.push_back(ids[output]);
    const Type& declared = graph.declared_type(ids[output]);
    ports.push_back(
        {std::string(graph.name(ids[output])), declared.quantization ? declared : Type()});
  }
  graph.SetOutputs(Graph::kMain, std::move(ports), outputs);
  return graph;
}

std::optional<Sample> FromGraph(const Graph& graph) {
  if (graph.region_limit() > 1) return std::nullopt;
  const Region& main = graph.region(Graph::kMain);
  Sample sample = {graph.shared_catalog(), &graph.dialect(), main.versions};
  std::vector<int> indices(graph.value_limit(), kAbsent);
  const auto index_of = [&](ValueId value) {
    if (!value) return kAbsent;
    if (indices[value.index] == kAbsent) {
      indices[value.index] = static_cast<int>(sample.values.size());
      const bool is_input = graph.value(value).kind == ValueKind::kInput;
      const Tensor* tensor = is_input ? graph.input_default(value) : graph.constant(value);
      sample.values.push_back(
          {graph.value(value).producer ? ValueKind::kResult : graph.value(value).kind,
           tensor != nullptr ? *tensor : Tensor(), graph.declared_type(value)});
    }
    return indices[value.index];
  };
  for (const ValueId input : main.inputs) index_of(input);
  for (const NodeId id : OrderedNodes(graph, Graph::kMain)) {
    // The graph owns the description of an undeclared operator.
    if (!graph.op(id).declared()) return std::nullopt;
    Sample::Node node = {&graph.op(id), {}, {graph.params(id).begin(), graph.params(id).end()}};
    for (const ValueId operand : graph.Operands(id)) node.operands.push_back(index_of(operand));
    node.num_outputs = graph.node(id).num_outputs;
    node.first_output = static_cast<int>(sample.values.size());
    for (int i = 0; i < node.num_outputs; ++i) index_of(graph.output(id, i));
    sample.nodes.push_back(std::move(node));
  }
  for (const ValueId output : VisibleOutputs(graph, Graph::kMain))
    sample.outputs.push_back(index_of(output));
  return sample;
}

}  // namespace graft::verify
