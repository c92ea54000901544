// Replacing a choice between two subgraphs by the one that is always taken.
#include "runtime/passes/inliner.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/support.h"

namespace graft {

void InlineBranches(Session& session, const Pass& pass) {
  const Graph& graph = session.graph();
  // A result that becomes a constant may be the condition of a node that has been passed.
  for (bool inlined = true; std::exchange(inlined, false);) {
    for (const NodeId node : graph.Nodes()) {
      const std::vector<RegionId> branches = graph.Subgraphs(node);
      if (branches.size() != 2) continue;
      session.facts().budget().Renew();
      const Datum chooser =
          Evaluate(session.facts(), *pass.functions[0], Datum::Of(node), graph.node(node).region);
      const Tensor* condition =
          chooser.Is(Datum::Kind::kValue) ? graph.constant(chooser.value()) : nullptr;
      if (condition == nullptr || condition->dtype() != DType::kBool || condition->size() != 1)
        continue;
      inlined |= Inline(session, pass, node, branches[condition->GetInt(0) != 0 ? 0 : 1], {});
    }
  }
}

}  // namespace graft
