#include "runtime/passes/constant_subgraph.h"

#include <map>
#include <queue>
#include <ranges>

#include "engine/ir/regions.h"

namespace graft {

std::vector<ValueId> InputsOf(const Graph& graph, NodeId node) {
  const RegionId region = graph.node(node).region;
  std::vector<ValueId> inputs;
  for (const NodeId user : NodesWithin(graph, node)) {
    for (const ValueId value : graph.operands(user)) {
      if (value && graph.AncestorIn(region, graph.region(graph.value(value).region).exit) != node)
        inputs.push_back(value);
    }
  }
  return inputs;
}

// What the file gains and loses, as nodes are taken out of the fold one by one.
class ConstantSubgraph::Account {
 public:
  Account(const ConstantSubgraph& subgraph, absl::FunctionRef<int64_t(ValueId)> bytes_of)
      : graph_(subgraph.graph_), bytes_of_(bytes_of) {
    absl::flat_hash_set<ValueId> seen;
    for (const NodeId node : subgraph.nodes_) {
      for (const ValueId input : InputsOf(graph_, node)) {
        if (graph_.constant(input) == nullptr || !seen.insert(input).second) continue;
        freed_.insert(input);
        growth_ -= graph_.constant(input)->StoredBytes();
        if (subgraph.IsUsedOutside(input)) Need(input);
      }
      for (const ValueId output : graph_.outputs(node)) {
        if (subgraph.IsUsedOutside(output)) Need(output);
      }
    }
  }

  // Growth may be a second copy, in another form, of as much as stays of the constants read.
  bool Affordable(Allowance allowance) const {
    return growth_ <= allowance.growth && std::min(growth_, staying_) <= allowance.copy;
  }

  void KeepNodeOfLargest() {
    const NodeId node = graph_.value(by_size_.top().second).producer;
    by_size_.pop();
    if (!kept_.insert(node).second) return;
    for (const ValueId output : graph_.outputs(node)) {
      if (const auto entry = stored_.extract(output)) growth_ -= entry.mapped();
    }
    for (const ValueId input : InputsOf(graph_, node)) Need(input);
  }

  const std::map<ValueId, int64_t>& stored() const { return stored_; }
  int64_t growth() const { return growth_; }

 private:
  void Need(ValueId value) {
    if (const Tensor* constant = graph_.constant(value)) {
      if (freed_.erase(value) == 0) return;
      growth_ += constant->StoredBytes();
      staying_ += constant->StoredBytes();
    } else if (!kept_.contains(graph_.value(value).producer) && !stored_.contains(value)) {
      const int64_t bytes = stored_[value] = bytes_of_(value);
      growth_ += bytes;
      by_size_.emplace(bytes, value);
    }
  }

  const Graph& graph_;
  absl::FunctionRef<int64_t(ValueId)> bytes_of_;
  absl::flat_hash_set<ValueId> freed_;
  absl::flat_hash_set<NodeId> kept_;
  std::map<ValueId, int64_t> stored_;
  std::priority_queue<std::pair<int64_t, ValueId>> by_size_;
  int64_t growth_ = 0;
  int64_t staying_ = 0;
};

ConstantSubgraph::ConstantSubgraph(const Graph& graph, std::vector<NodeId> nodes)
    : graph_(graph), nodes_(std::move(nodes)), members_(nodes_.begin(), nodes_.end()) {
  GRAFT_ASSERT(!nodes_.empty());
}

bool ConstantSubgraph::Holds(UseId use) const {
  return members_.contains(graph_.AncestorIn(graph_.node(nodes_[0]).region, graph_.use(use).user));
}

bool ConstantSubgraph::IsUsedOutside(ValueId value) const {
  return !std::ranges::all_of(graph_.uses(value), [this](UseId use) { return Holds(use); });
}

ConstantSubgraph::Choice ConstantSubgraph::Choose(absl::FunctionRef<int64_t(ValueId)> bytes_of,
                                                  Allowance allowance) const {
  Account account(*this, bytes_of);
  // With nothing stored there is no growth, so this ends.
  while (!account.Affordable(allowance)) account.KeepNodeOfLargest();
  const auto values = std::views::keys(account.stored());
  return {{values.begin(), values.end()}, account.growth()};
}

std::vector<NodeId> ConstantSubgraph::Upstream(const std::vector<ValueId>& results) const {
  absl::flat_hash_set<NodeId> needed;
  for (const ValueId result : results) needed.insert(graph_.value(result).producer);
  std::vector<NodeId> upstream;
  for (const NodeId node : std::views::reverse(nodes_)) {
    if (!needed.contains(node)) continue;
    upstream.push_back(node);
    for (const ValueId input : InputsOf(graph_, node)) needed.insert(graph_.value(input).producer);
  }
  std::ranges::reverse(upstream);
  return upstream;
}

}  // namespace graft
