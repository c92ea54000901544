#include "engine/eval/evaluate_node.h"

#include <absl/cleanup/cleanup.h>

#include "engine/analysis/node_view.h"
#include "engine/eval/quantized.h"
#include "engine/ir/file_hooks.h"

namespace graft {
namespace {

absl::StatusOr<std::vector<Tensor>> RunOnce(Facts& facts, NodeId node) {
  const NodeView view(facts, node);
  const OpDef& op = view.op();
  if (op.random || op.hooks == nullptr || !op.hooks->kernel || !view.readable())
    return Unsupported("graft cannot evaluate ", op.QualifiedName());
  for (int i = 0; i < view.num_operands(); ++i) {
    if (view.has(i) && view.constant(i) == nullptr)
      return Unsupported("an operand is not a constant");
  }
  std::vector<Type> types(view.num_outputs());
  if (op.hooks->infer) GRAFT_TRY(op.hooks->infer(view, types));

  // Such a kernel may run any subgraph of the model, even the one that holds its node.
  constexpr int kMaxDepth = 32;
  thread_local int depth = 0;
  if (depth >= kMaxDepth) return Unsupported("subgraphs run each other over ", kMaxDepth, " deep");
  ++depth;
  const absl::Cleanup leave = [] { --depth; };
  GRAFT_ASSIGN(std::vector<Tensor> results, op.hooks->kernel(view, types));
  if (results.size() < types.size()) return absl::InternalError("the kernel gave too few results");
  results.resize(types.size());
  return results;
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> EvaluateNode(Facts& facts, NodeId node, int64_t max_bytes) {
  const Graph& graph = facts.graph();
  // A tensor that the file stores in a form of its own is an undeclared node without operands.
  if (const FileHooks* file = FileHooks::Of(graph);
      file != nullptr && graph.node(node).num_operands == 0 && graph.node(node).num_outputs == 1) {
    absl::StatusOr<Tensor> stored =
        file->DecodeTensor(graph, graph.output(node, 0), facts.budget());
    if (stored.ok()) return std::vector<Tensor>{*std::move(stored)};
  }
  if (graph.op(node).effects || !graph.op(node).declared()) return RunOnce(facts, node);
  return HasQuantizedTensors(graph, node) ? ComputeQuantized(facts, node, max_bytes)
                                          : facts.Evaluate(node, max_bytes);
}

}  // namespace graft
