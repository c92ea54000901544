// Running lists of nodes and regions. One node is evaluated in evaluator_node.cc.
#include "engine/eval/evaluator.h"

#include <absl/container/flat_hash_map.h>

#include "engine/analysis/node_view.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"

namespace graft {

Evaluator::~Evaluator() {
  for (; !bound_.empty(); bound_.pop_back()) {
    auto& [value, before] = bound_.back();
    if (before) {
      facts_.Bind(value, *std::move(before));
    } else {
      facts_.Unbind(value);
    }
  }
}

void Evaluator::Bind(ValueId value, Tensor tensor) {
  const Tensor* before = facts_.ConstantOf(value);
  bound_.emplace_back(value, before != nullptr ? std::optional(*before) : std::nullopt);
  facts_.Bind(value, std::move(tensor));
}

absl::Status Evaluator::Run(std::span<const NodeId> nodes, Step step) {
  const Graph& graph = facts_.graph();
  for (const NodeId node : nodes) {
    absl::StatusOr<std::vector<Tensor>> results = step(node);
    if (!results.ok()) return InContext(graph.Describe(node), results.status());
    for (uint32_t i = 0; i < results->size(); ++i)
      Bind(graph.output(node, i), std::move((*results)[i]));
  }
  return absl::OkStatus();
}

absl::Status Evaluator::RunAndFree(std::span<const NodeId> nodes, std::span<const ValueId> kept,
                                   Step step) {
  const Graph& graph = facts_.graph();
  absl::flat_hash_map<ValueId, NodeId> last_reader;
  for (const NodeId node : nodes) {
    for (const ValueId value : ValuesRead(graph, node)) last_reader[value] = node;
  }
  for (const ValueId value : kept) last_reader[value] = NodeId();
  for (const NodeId node : nodes) {
    GRAFT_TRY(Run({&node, 1}, step));
    for (const ValueId value : ValuesRead(graph, node)) {
      if (last_reader.at(value) == node) facts_.Unbind(value);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> EvaluateRegion(Facts& facts, RegionId region,
                                                   std::span<const Tensor> inputs) {
  const Graph& graph = facts.graph();
  if (region.index >= graph.region_limit() || !IsLive(graph, region))
    return Invalid("there is no subgraph ", region.index);
  if (!facts.budget().SpendItems(Budget::kStepsPerItem))
    return absl::ResourceExhaustedError(kOverBudget);
  const std::vector<ValueId>& declared = graph.region(region).inputs;
  if (inputs.size() > declared.size())
    return Invalid("the graph takes only ", Plural(declared.size(), "input"));

  Evaluator evaluator(facts);
  for (size_t i = 0; i < declared.size(); ++i) {
    const Tensor* given = i < inputs.size() ? &inputs[i] : graph.input_default(declared[i]);
    if (given == nullptr) return Invalid("the input `", graph.name(declared[i]), "` has no value");
    evaluator.Bind(declared[i], *given);
  }
  const auto step = [&](NodeId node) {
    // Each node of a model has a budget of its own, but all the rounds of a loop share one.
    if (region == Graph::kMain && !facts.is_of_meaning()) facts.budget().Renew();
    return EvaluateNode(facts, node, INT64_MAX);
  };
  GRAFT_TRY(evaluator.Run(OrderedNodes(graph, region), step));

  std::vector<Tensor> outputs;
  for (const ValueId output : VisibleOutputs(graph, region)) {
    const Tensor* tensor = facts.ConstantOf(output);
    if (tensor == nullptr) return Unsupported("a subgraph returns a value that is not a constant");
    outputs.push_back(*tensor);
  }
  return outputs;
}

absl::StatusOr<std::vector<Tensor>> EvaluateGraph(Graph& graph, std::span<const Tensor> inputs) {
  Facts facts(graph);
  return EvaluateRegion(facts, Graph::kMain, inputs);
}

}  // namespace graft
