// Which declared shapes count, and what the graph needs of its sizes.
#include <ranges>

#include "engine/analysis/facts.h"
#include "engine/analysis/input_sizes.h"
#include "engine/ir/file_hooks.h"
#include "engine/ir/order.h"

namespace graft {
namespace {

// The nodes of the main graph that an output takes its value from, in an order that can run.
std::vector<NodeId> NodesThatMustRun(const Graph& graph) {
  std::vector<bool> needed(graph.node_limit());
  const auto need_operands = [&](NodeId node) {
    for (const ValueId operand : graph.operands(node)) {
      if (operand && graph.value(operand).producer)
        needed[graph.value(operand).producer.index] = true;
    }
  };
  if (const NodeId exit = graph.region(Graph::kMain).exit) need_operands(exit);
  std::vector<NodeId> nodes = OrderedNodes(graph, Graph::kMain);
  for (const NodeId node : nodes | std::views::reverse) {
    if (needed[node.index]) need_operands(node);
  }
  std::erase_if(nodes, [&](NodeId node) { return !needed[node.index]; });
  return nodes;
}

}  // namespace

InputSizes& Facts::input_sizes() {
  if (input_sizes_ == nullptr) input_sizes_ = std::make_unique<InputSizes>(graph_, names_hold_);
  return *input_sizes_;
}

// The part of a value's declared type that can be relied on.
Type Facts::Claimed(ValueId value) {
  Type type = graph_.declared_type(value);
  if (!type.has_rank()) return type;
  const Value& held = graph_.value(value);
  const bool is_input = held.kind == ValueKind::kInput;
  // The inputs of a meaning have the types that were inferred outside it.
  if (is_input && held.region == Graph::kMain && is_of_meaning()) return type;
  const FileHooks* file = FileHooks::Of(graph_);
  // A loop's body declares the shapes of its first round, which is all that ONNX asks of it.
  const bool holds = is_input && graph_.region(held.region).parent
                         ? false
                         : declarations_hold_ || (is_input && held.region == Graph::kMain) ||
                               (file != nullptr && file->EnforcesShape(graph_, value));
  type.shape = holds ? std::optional(input_sizes().ShapeOf(value)) : std::nullopt;
  if (!holds) type.elements.reset();
  return type;
}

void Facts::RequireEqual(NodeId node, const Dim& a, const Dim& b) {
  if (needs_ != nullptr && graph_.node(node).region == Graph::kMain && a != b)
    needs_->equal.emplace_back(a, b);
}

void Facts::RequirePositive(NodeId node, const Dim& size) {
  if (needs_ != nullptr && graph_.node(node).region == Graph::kMain && !size.is_number())
    needs_->positive.push_back(size);
}

void Facts::RequireSameCount(NodeId node) {
  if (needs_ != nullptr && graph_.node(node).region == Graph::kMain) count_keepers_.push_back(node);
}

void Facts::LearnSizes() {
  if (input_sizes().open().empty()) return;
  // What one round learns can show more in the next, but real models need only a few.
  constexpr int kMaxRounds = 6;
  const std::vector<NodeId> nodes = NodesThatMustRun(graph_);
  for (int round = 0; round < kMaxRounds; ++round) {
    SizeNeeds needs;
    needs_ = &needs;
    type_memo_.Clear();  // Only a hook that runs tells of needs.
    for (const NodeId node : nodes) TypeOf(graph_.output(node, 0));
    needs_ = nullptr;
    for (const NodeId node : std::exchange(count_keepers_, {})) {
      const Type& before = TypeOf(graph_.operand(node, 0));
      const Type& after = TypeOf(graph_.output(node, 0));
      if (before.has_rank() && after.has_rank())
        needs.same_count.emplace_back(*before.shape, *after.shape);
    }
    if (!input_sizes_->Learn(needs)) return;
    types_.clear();
    ranges_.clear();
  }
}

}  // namespace graft
