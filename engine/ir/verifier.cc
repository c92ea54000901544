#include "engine/ir/verifier.h"

#include <algorithm>

#include "engine/ir/order.h"
#include "engine/ir/regions.h"

namespace graft {
namespace {

template <typename... Parts>
absl::Status Broken(const Parts&... parts) {
  return absl::InternalError(Cat(parts...));
}

class Verifier {
 public:
  explicit Verifier(const Graph& graph) : graph_(graph), is_linked_(graph.use_limit()) {}

  // Each step relies on what those before it have checked.
  absl::Status Run() {
    const std::vector<RegionId> regions = LiveRegions(graph_);
    for (const RegionId region : regions) GRAFT_TRY(CheckRegion(region));
    for (const ValueId value : graph_.AllValueIds()) GRAFT_TRY(CheckValue(value));
    for (const NodeId node : graph_.AllNodeIds()) {
      if (!graph_.node(node).erased) GRAFT_TRY(CheckNode(node));
    }
    if (const int64_t count = std::ranges::distance(graph_.Nodes()); count != graph_.node_count())
      return Broken("it counts ", Plural(graph_.node_count(), "node"), ", but has ", count);
    for (const RegionId region : regions) {
      if (const NodeId node = NodeOnCycle(graph_, region))
        return Broken("there is a cycle through ", graph_.Describe(node));
    }
    return absl::OkStatus();
  }

 private:
  std::string Describe(ValueId value) const {
    return graph_.name(value).empty() ? Cat("value ", value.index)
                                      : Cat('`', graph_.name(value), '`');
  }

  absl::Status CheckRegion(RegionId id) const {
    const Region& region = graph_.region(id);
    const auto broken = [id](const auto&... what) {
      return Broken("region ", id.index, ' ', what...);
    };
    if (!region.exit || !graph_.IsExit(region.exit) || graph_.node(region.exit).region != id)
      return broken("has no exit");
    if (region.ports.size() != graph_.node(region.exit).num_operands)
      return broken("does not have one value for each port");
    const bool is_held = region.owner && !graph_.node(region.owner).erased &&
                         graph_.node(region.owner).region == region.parent &&
                         std::ranges::count(graph_.Subgraphs(region.owner), id) == 1;
    if ((region.parent || region.owner) && !is_held)
      return broken("is not the subgraph of a live node of its parent");
    for (const auto& [values, kind] : {std::pair(&region.inputs, ValueKind::kInput),
                                       std::pair(&region.constants, ValueKind::kConstant)}) {
      for (const ValueId value : *values) {
        if (graph_.value(value).kind != kind || graph_.value(value).region != id)
          return broken("wrongly lists ", Describe(value));
      }
    }
    for (const NodeId node : region.nodes) {
      if (graph_.node(node).region != id) return broken("wrongly lists ", graph_.Describe(node));
    }
    if (std::ranges::adjacent_find(region.nodes, std::greater_equal()) != region.nodes.end())
      return broken("does not list its nodes by id");
    return absl::OkStatus();
  }

  absl::Status CheckValue(ValueId id) {
    const Value& value = graph_.value(id);
    if (value.producer && value.erased != graph_.node(value.producer).erased)
      return Broken("only one of ", Describe(id), " and its node is erased");
    // A list that runs in a circle fails too, since some use then has two before it.
    UseId previous;
    for (UseId use = value.first_use; use; previous = std::exchange(use, graph_.use(use).next)) {
      if (use.index >= graph_.use_limit() || graph_.use(use).value != id ||
          graph_.use(use).previous != previous || graph_.node(graph_.use(use).user).erased)
        return Broken("the use list of ", Describe(id), " is damaged");
      is_linked_[use.index] = true;
    }
    return absl::OkStatus();
  }

  absl::Status CheckNode(NodeId id) const {
    const Node& node = graph_.node(id);
    const Region& region = graph_.region(node.region);
    if (!IsLive(graph_, node.region))
      return Broken(graph_.Describe(id), " lies in a region that has been erased");
    if (graph_.IsExit(id) ? region.exit != id : !std::ranges::binary_search(region.nodes, id))
      return Broken(graph_.Describe(id), " is not listed in its region");
    for (const RegionId subgraph : graph_.Subgraphs(id)) {
      if (graph_.region(subgraph).owner != id || !IsLive(graph_, subgraph))
        return Broken(graph_.Describe(id), " has lost a subgraph");
    }
    for (const UseId use : graph_.operand_uses(id)) GRAFT_TRY(CheckOperand(id, use));
    if (!node.op->declared()) return absl::OkStatus();
    const absl::Status arity =
        CheckArity(*node.op, graph_.VersionOf(*node.op->dialect, node.region), graph_.Operands(id),
                   graph_.params(id), node.num_outputs);
    return arity.ok() ? arity : Broken(graph_.Describe(id), ": ", arity.message());
  }

  absl::Status CheckOperand(NodeId user, UseId use) const {
    const ValueId id = graph_.use(use).value;
    if (!id) return absl::OkStatus();
    const auto broken = [&](std::string_view why) {
      return Broken(graph_.Describe(user), " uses ", Describe(id), ", ", why);
    };
    if (!is_linked_[use.index] || graph_.use(use).user != user)
      return broken("but is not in its use list");
    const Value& value = graph_.value(id);
    if (value.erased) return broken("which is erased");
    if (value.kind == ValueKind::kAbsent) return broken("which its node does not produce");
    const NodeId holder = graph_.AncestorIn(value.region, user);
    if (!holder) return broken("whose region does not enclose it");
    if (value.producer && graph_.node(value.producer).level > graph_.node(holder).level)
      return broken("whose node has a higher level");
    return absl::OkStatus();
  }

  const Graph& graph_;
  std::vector<bool> is_linked_;  // By use.
};

}  // namespace

absl::Status VerifyGraph(const Graph& graph) { return Verifier(graph).Run(); }

}  // namespace graft
