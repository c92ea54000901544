// Rewrites that keep the results, but after which a file would be wrong or would not load.
#include "engine/run/replacer.h"

namespace graft {
namespace {

// Such a node stands for data in a form of the file's own, as a sparse tensor is. A caller would be
// handed that form.
bool HoldsOpaqueData(const Graph& graph, NodeId node) {
  return graph.node(node).num_operands == 0 && graph.op(node).declared() &&
         std::ranges::any_of(graph.params(node),
                             [](const Datum& param) { return param.Is(Datum::Kind::kOpaque); });
}

}  // namespace

void Replacer::FindProtectedNodes() {
  protected_.emplace();
  const FileHooks* file = FileHooks::Of(graph_);
  if (file == nullptr) return;
  for (const ProtectedNode& each : file->ProtectedNodes(facts_))
    protected_->try_emplace(each.node, each);
  facts_.budget().Renew();
}

// It runs after the edit, when it is known which new nodes stay. A protected node that merely loses
// its last user may go.
absl::Status Replacer::CheckProtectedNodes(const std::vector<Matched>& matched) const {
  const bool builds = std::ranges::distance(graph_.Nodes(NodeId(start_.nodes))) > 0;
  const auto check = [&](NodeId node) {
    const auto found = protected_->find(node);
    return found == protected_->end() || (found->second.may_be_dropped && !builds)
               ? absl::OkStatus()
               : Invalid(graph_.Describe(node), ' ', found->second.reason);
  };
  for (const Matched& each : matched) GRAFT_TRY(check(each.node));
  for (const Swap& swap : swaps_) GRAFT_TRY(check(graph_.value(swap.before).producer));
  return absl::OkStatus();
}

// An operator may look up its subgraph's inputs by name, so none of them can make way.
absl::Status Replacer::CheckVisible(ValueId value, NodeId user) const {
  const RegionId home = graph_.value(value).region;
  for (RegionId id = graph_.node(user).region; id && id != home; id = graph_.region(id).parent) {
    for (const ValueId input : graph_.region(id).inputs) {
      if (!graph_.name(input).empty() && graph_.name(input) == graph_.name(value))
        return Invalid("a subgraph would use `", graph_.name(value),
                       "`, which its own input hides");
    }
  }
  return absl::OkStatus();
}

// Returns whether the new value can take the output's name and declared type, and feed it directly.
bool Replacer::CanBecomeOutput(const Swap& swap) {
  const Value after = graph_.value(swap.after);
  if (after.region != graph_.value(swap.before).region || graph_.IsOutput(swap.after)) return false;
  if (after.producer && HoldsOpaqueData(graph_, after.producer)) return false;
  if (builder_.IsNew(swap.after)) return true;
  // An output must declare a rank. If that may be stale, the value's other users must not see it.
  const bool has_other_users = after.first_use && graph_.use(after.first_use).next;
  const bool claims_rank = after.region == Graph::kMain && graph_.dialect().identity != nullptr &&
                           graph_.declared_type(swap.before).has_rank();
  return after.producer &&
         !(has_other_users && claims_rank && !facts_.TypeOf(swap.before).has_rank());
}

}  // namespace graft
