// Removing what is not needed, and what is computed twice.
#include <ranges>

#include "engine/analysis/use_index.h"
#include "engine/ir/equality.h"
#include "engine/ir/order.h"
#include "engine/ir/pieces.h"
#include "engine/ir/regions.h"
#include "engine/run/session.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/support.h"

namespace graft {
namespace {

bool CanMerge(Facts& facts, NodeId node) {
  const OpDef& op = facts.graph().op(node);
  // Identities that stay are there to name outputs.
  return &op != facts.graph().dialect().identity && !op.effects && !op.random &&
         facts.graph().Subgraphs(node).empty() && facts.graph().is_used(node) &&
         facts.MeansAsDeclared(node);
}

uint64_t HashOf(const Graph& graph, ValueId value) {
  const Tensor* constant = value ? graph.constant(value) : nullptr;
  return constant == nullptr ? value.index : HashOfEnds(*constant);
}

// Nodes that share no computed operand are never compared, so most weights are not read at all.
uint64_t HashOf(const Graph& graph, NodeId node, bool with_constants) {
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  uint64_t hash = graph.op(node).id;
  for (const Datum& param : graph.params(node)) hash = (hash + param.Hash()) * kOdd;
  for (uint32_t i = 0; i < graph.node(node).num_operands; ++i) {
    const ValueId operand = graph.operand(node, i);
    if (!with_constants && operand && graph.constant(operand) != nullptr) continue;
    const uint64_t mixed = (HashOf(graph, operand) + 1) * kOdd;
    hash += (mixed ^ mixed >> 29) * (graph.op(node).commutative ? 1 : 2 * i + 3);
  }
  return hash;
}

bool AreTwins(const Graph& graph, NodeId a, NodeId b) {
  const uint32_t count = graph.node(a).num_operands;
  if (&graph.op(a) != &graph.op(b) || count != graph.node(b).num_operands ||
      graph.node(a).num_outputs != graph.node(b).num_outputs ||
      !std::ranges::equal(graph.params(a), graph.params(b))) {
    return false;
  }
  for (uint32_t i = 0; i < graph.node(a).num_outputs; ++i) {
    const Type& first = graph.declared_type(graph.output(a, i));
    // Some formats say only in the result's type what a node does: how it quantizes, what it casts
    // to.
    if (graph.value(graph.output(a, i)).kind != graph.value(graph.output(b, i)).kind ||
        ProvablyDiffer(first, graph.declared_type(graph.output(b, i))))
      return false;
  }
  const auto same_operands = [&](uint32_t flip) {
    return std::ranges::all_of(std::views::iota(0U, count), [&](uint32_t i) {
      return SameValue(graph, graph.operand(a, i), graph.operand(b, i ^ flip));
    });
  };
  return same_operands(0) || (graph.op(a).commutative && count == 2 && same_operands(1));
}

void MergeInRegion(Session& session, const Pass& pass, RegionId region) {
  const Graph& graph = session.graph();
  absl::flat_hash_map<uint64_t, NodeId> first_alike;  // None once it has been moved to `seen`.
  absl::flat_hash_map<uint64_t, absl::InlinedVector<NodeId, 1>> seen;
  for (const NodeId node : OrderedNodes(graph, region)) {
    if (graph.node(node).erased || !CanMerge(session.facts(), node)) continue;
    const auto [first, is_first] = first_alike.try_emplace(HashOf(graph, node, false), node);
    if (is_first) continue;
    if (const NodeId waiting = std::exchange(first->second, NodeId());
        waiting && !graph.node(waiting).erased) {
      seen[HashOf(graph, waiting, true)].push_back(waiting);
    }
    auto& alike = seen[HashOf(graph, node, true)];
    const auto* twin = std::ranges::find_if(alike, [&](NodeId other) {
      return !graph.node(other).erased && AreTwins(graph, node, other);
    });
    if (twin == alike.end() || !session.Merge(pass, node, *twin)) alike.push_back(node);
  }
}

}  // namespace

void MergeCommonSubexpressions(Session& session, const Pass& pass) {
  for (const RegionId region : LiveRegions(session.graph())) MergeInRegion(session, pass, region);
}

bool MergeWithTwin(Session& session, const Pass& pass, NodeId node) {
  const Graph& graph = session.graph();
  if (IsWide(graph, node) || !CanMerge(session.facts(), node)) return false;
  for (const ValueId operand : graph.operands(node)) {
    if (!operand || graph.constant(operand) != nullptr) continue;
    uint32_t seen = 0;
    for (const NodeId other : graph.users(operand)) {
      if (++seen > kFewUses) break;
      if (other == node || graph.node(other).region != graph.node(node).region ||
          !AreTwins(graph, node, other) || !CanMerge(session.facts(), other))
        continue;
      // The earlier one stays, as in a turn over the whole graph.
      const auto place = [&](NodeId id) { return std::pair(graph.node(id).level, id); };
      return place(other) < place(node) ? session.Merge(pass, node, other)
                                        : session.Merge(pass, other, node);
    }
  }
  return false;
}

void RemoveDeadNodes(Session& session, const Pass& pass) {
  Graph& graph = session.graph();
  for (uint32_t index = graph.node_limit(); index-- > 0;) {
    const NodeId node(index);
    if (!graph.node(node).erased && !graph.is_used(node) && !HasEffects(graph, node))
      session.Erase(pass, node);
  }
  for (const ValueId value : graph.AllValueIds()) {
    const RegionId region = graph.value(value).region;
    if (graph.constant(value) == nullptr || graph.value(value).erased || graph.is_used(value) ||
        !IsLive(graph, region))
      continue;
    session.Change(pass, region, [&](Builder&) {
      graph.EraseConstant(value);
      return true;
    });
  }
}

}  // namespace graft
