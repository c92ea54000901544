// Computes tensors: the results of one node, of a list of nodes, or of a region.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/analysis/facts.h"

namespace graft {

// Returns the results of a node whose operands are constant or bound, if the node is not random and
// they take at most `max_bytes`. They need not be fit to store in a model: they may be sequences,
// quantized, or come from one run of an operator with effects.
absl::StatusOr<std::vector<Tensor>> EvaluateNode(Facts& facts, NodeId node, int64_t max_bytes);

// Is like EvaluateNode, but fails unless constants can take the node's place in every runtime.
absl::StatusOr<std::vector<Tensor>> FoldNode(Facts& facts, NodeId node, int64_t max_bytes);

// Evaluates every node of a region and returns its outputs. Inputs past those given take their
// defaults.
absl::StatusOr<std::vector<Tensor>> EvaluateRegion(Facts& facts, RegionId region,
                                                   std::span<const Tensor> inputs);

// Is like EvaluateRegion, for the main graph and with facts of its own.
absl::StatusOr<std::vector<Tensor>> EvaluateGraph(Graph& graph,
                                                  std::span<const Tensor> inputs = {});

// Runs nodes in order, and binds each one's results in the facts, where the next nodes and the
// caller see them through Facts::ConstantOf. The graph does not change, and the bindings end with
// the evaluator.
class Evaluator {
 public:
  // A step returns a node's results, mostly by EvaluateNode or FoldNode. It returns no tensors to
  // leave them unknown and go on, or an error to end the run.
  using Step = absl::FunctionRef<absl::StatusOr<std::vector<Tensor>>(NodeId)>;

  explicit Evaluator(Facts& facts) : facts_(facts) {}
  ~Evaluator();
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  void Bind(ValueId value, Tensor tensor);

  // Takes a step for each node. An error names the node.
  absl::Status Run(std::span<const NodeId> nodes, Step step);
  // Is like Run, but frees each tensor after its last use by `nodes`, unless it is among `kept`.
  absl::Status RunAndFree(std::span<const NodeId> nodes, std::span<const ValueId> kept, Step step);

 private:
  Facts& facts_;
  // Each value that this has bound, with the tensor that it had before. It has one only where a
  // subgraph runs itself.
  std::vector<std::pair<ValueId, std::optional<Tensor>>> bound_;
};

}  // namespace graft
