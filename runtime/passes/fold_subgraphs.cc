// Finding the subgraphs that depend on constants alone, evaluating them, and storing the results.
#include "engine/eval/evaluator.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"
#include "engine/run/session.h"
#include "runtime/passes/constant_subgraph.h"
#include "runtime/passes/passes.h"

namespace graft {
namespace {

using Results = absl::flat_hash_map<ValueId, Tensor>;
using Allowance = ConstantSubgraph::Allowance;

// What folding one subgraph may add to the file.
constexpr int64_t kSubgraphGrowthBytes = 48 << 10;

bool MayFold(Session& session, NodeId node) {
  const Graph& graph = session.graph();
  if (graph.IsExit(node)) return true;
  const OpDef& op = graph.op(node);
  if (op.random || op.effects || op.stays_unfolded || !session.Allows(node)) return false;
  for (const ValueId output : graph.outputs(node)) {
    if (graph.declared_type(output).quantization) return false;
  }
  return session.facts().MeansAsDeclared(node) && session.facts().FusedActivation(node) == nullptr;
}

// The connected sets of a region's nodes that depend on constants alone.
std::vector<std::vector<NodeId>> FindSubgraphs(Session& session, RegionId region) {
  const Graph& graph = session.graph();
  absl::flat_hash_map<NodeId, NodeId> parents;  // A union-find forest.
  const auto root_of = [&parents](NodeId node) {
    while (parents.at(node) != node) node = parents.at(node) = parents.at(parents.at(node));
    return node;
  };
  const auto is_known = [&](ValueId value) {
    return graph.constant(value) != nullptr ? !graph.declared_type(value).quantization
                                            : parents.contains(graph.value(value).producer);
  };
  std::vector<NodeId> found;
  for (const NodeId node : OrderedNodes(graph, region)) {
    // Most nodes fail at their first operand, before anything is allocated.
    const ValueId first = graph.operand(node, 0);
    if ((first && !is_known(first)) || !graph.is_used(node)) continue;
    const std::vector<ValueId> inputs = InputsOf(graph, node);
    if (!std::ranges::all_of(inputs, is_known) ||
        !std::ranges::all_of(NodesWithin(graph, node),
                             [&](NodeId each) { return MayFold(session, each); }))
      continue;
    found.push_back(parents[node] = node);
    for (const ValueId input : inputs) {
      if (const NodeId producer = graph.value(input).producer) parents.at(root_of(producer)) = node;
    }
  }
  std::vector<std::vector<NodeId>> subgraphs;
  absl::flat_hash_map<NodeId, size_t> places;
  for (const NodeId node : found) {
    const auto [place, is_new] = places.try_emplace(root_of(node), subgraphs.size());
    if (is_new) subgraphs.emplace_back();
    subgraphs[place->second].push_back(node);
  }
  return subgraphs;
}

// Zero where only evaluating can tell.
int64_t LeastBytes(const Type& type) {
  const auto shape = type.has_rank() ? Numbers(*type.shape) : std::nullopt;
  if (!shape) return 0;
  const int64_t count = ElementCount(*shape).value_or(ConstantSubgraph::kTooLarge);
  return count >= ConstantSubgraph::kTooLarge ? ConstantSubgraph::kTooLarge
                                              : PackedBytes(type.dtype, count);
}

// The results of those `nodes` that can be evaluated within one budget.
Results Compute(Facts& facts, const std::vector<NodeId>& nodes) {
  Results results;
  const auto step = [&](NodeId node) {
    std::vector<Tensor> tensors = FoldNode(facts, node, INT64_MAX).value_or(std::vector<Tensor>());
    for (uint32_t i = 0; i < tensors.size(); ++i)
      results[facts.graph().output(node, i)] = tensors[i];
    return tensors;
  };
  Evaluator(facts).Run(nodes, step).IgnoreError();  // No step fails.
  return results;
}

ConstantSubgraph::Choice Foresee(Facts& facts, const ConstantSubgraph& subgraph,
                                 Allowance allowance) {
  return subgraph.Choose([&](ValueId value) { return LeastBytes(facts.TypeOf(value)); }, allowance);
}

// All subgraphs are treated alike, so that running again does not fold a few more.
Allowance AllowanceFor(Facts& facts, const std::vector<ConstantSubgraph>& subgraphs) {
  constexpr int64_t kSmall = Builder::kAlwaysFoldedBytes;
  // This share of the model's constants is also the most that may be stored a second time.
  const int64_t share = ConstantBytes(facts.graph()) / GrowthAccount::kPartsPerShare;
  const Allowance full = {kSubgraphGrowthBytes, std::max(kSmall, share)};
  int64_t total = 0;
  for (const ConstantSubgraph& subgraph : subgraphs)
    total += std::max<int64_t>(0, Foresee(facts, subgraph, full).growth);
  return total <= GrowthAccount::kBaseBytes + share ? full : Allowance{kSmall, kSmall};
}

// The choice is first made on inferred sizes, so that what cannot pay is not even computed.
bool Fold(Session& session, const Pass& pass, const ConstantSubgraph& subgraph,
          Allowance allowance) {
  Graph& graph = session.graph();
  const std::vector<ValueId> hoped = Foresee(session.facts(), subgraph, allowance).stored;
  const std::vector<NodeId> nodes = subgraph.Upstream(hoped);
  Results results;
  const absl::Status within_budget =
      session.Evaluate([&] { results = Compute(session.facts(), nodes); });
  const auto left = std::ranges::find_if(
      nodes, [&](NodeId node) { return !results.contains(graph.output(node, 0)); });
  if (!within_budget.ok() && left != nodes.end()) session.TellMiss(pass, *left, within_budget);
  const auto actual = [&](ValueId value) {
    return results.contains(value) ? results.at(value).StoredBytes() : ConstantSubgraph::kTooLarge;
  };
  const std::vector<ValueId> stored = subgraph.Choose(actual, allowance).stored;
  return !stored.empty() && session.Replace(pass, subgraph.Upstream(stored), [&] {
    std::vector<Swap> swaps;
    swaps.reserve(stored.size());
    for (const ValueId value : stored)
      swaps.push_back({value, graph.AddConstant(graph.value(value).region, results.at(value))});
    return swaps;
  });
}

}  // namespace

void FoldConstantSubgraphs(Session& session, const Pass& pass) {
  const Graph& graph = session.graph();
  // A fold can free a shared weight, or part what is left into subgraphs that pay on their own.
  for (bool folded = true; std::exchange(folded, false) && !session.at_limit();) {
    std::vector<ConstantSubgraph> subgraphs;
    for (const RegionId region : LiveRegions(graph)) {
      for (std::vector<NodeId>& nodes : FindSubgraphs(session, region))
        subgraphs.emplace_back(graph, std::move(nodes));
    }
    if (subgraphs.empty()) return;
    const Allowance allowance = AllowanceFor(session.facts(), subgraphs);
    for (const ConstantSubgraph& subgraph : subgraphs) {
      // Folding a loop erases the subgraphs in its body.
      const auto is_erased = [&](NodeId node) { return graph.node(node).erased; };
      if (std::ranges::none_of(subgraph.nodes(), is_erased))
        folded |= Fold(session, pass, subgraph, allowance);
    }
  }
}

}  // namespace graft
