// What is known about a graph's values and nodes: types, ranges, arguments and results.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <absl/container/node_hash_map.h>

#include "engine/budget.h"
#include "engine/datum.h"
#include "engine/graph.h"
#include "engine/status.h"

namespace graft {

// A node's content, whether or not the node is in the graph yet.
struct Instance {
  const OpDef* op;
  int version;
  std::span<const ValueId> operands;
  std::span<const Datum> params;
  int num_outputs;
};

// Facts are worked out when first asked for, and forgotten when a change may improve them.
// Nothing here recurses over the graph's depth.
class Facts final : private GraphListener {
 public:
  explicit Facts(Graph& graph);
  ~Facts() override;
  Facts(const Facts&) = delete;
  Facts& operator=(const Facts&) = delete;

  Graph& graph() { return graph_; }
  Budget& budget() { return budget_; }

  // What can be inferred, completed by what the file declares only where nothing can be. A
  // dimension that is not known is an anonymous symbol, so that it at least equals itself.
  const Type& TypeOf(ValueId value) { return graph_.type(TypeIdOf(value)); }
  Range RangeOf(ValueId value);
  // The graph's constant, or the tensor that an evaluation gave the value; otherwise null.
  const Tensor* ConstantOf(ValueId value) const;

  // The argument `op.args[index]` as a named argument sees it; see OpView::arg.
  Datum Arg(NodeId node, int index);
  Datum Arg(const Instance& node, int index);
  // Whether that argument is absent or equal to its default.
  bool HasDefault(NodeId node, int index);
  bool HasDefault(const Instance& node, int index);
  // Evaluates an expression of the operator's declaration.
  Datum Declared(const Instance& node, const Expr& expr);

  // Whether the node provably meets its declaration's requirements.
  bool MeansAsDeclared(NodeId node);
  // Fails if the node is provably ill-typed.
  absl::Status CheckTypes(NodeId node);

  // The node's results, if its operands are constant, it is neither random nor has effects, and
  // the results take at most `max_bytes`.
  absl::StatusOr<std::vector<Tensor>> Fold(NodeId node, int64_t max_bytes);
  // Evaluates a region. Inputs past those given take their defaults. Afterwards every fact about
  // the region describes this evaluation.
  absl::StatusOr<std::vector<Tensor>> Run(RegionId region, std::span<const Tensor> inputs);

  // Tells the bounds of an input, before anything has been asked.
  void AssumeRange(ValueId value, Range range);

 private:
  class View;
  class Stored;

  void OperandChanged(NodeId user, ValueId before, ValueId after) override;
  void Truncated() override;
  void Forget(NodeId node);
  template <typename Known, typename Needs, typename Settle>
  void SettleUpstream(ValueId value, Known known, Needs needs, Settle settle);

  TypeId TypeIdOf(ValueId value);
  TypeId CachedType(ValueId value) const {
    return value.index < types_.size() ? types_[value.index] : TypeId();
  }
  void CacheType(ValueId value, Type type);
  void SettleTypes(ValueId value);
  absl::Status InferTypes(NodeId node, std::vector<Type>& types);
  Range InferRange(ValueId value);

  Datum StoredArg(const Instance& node, int index);
  Datum DefaultArg(const Instance& node, int index);
  Datum WithAxesResolved(const Instance& node, const ArgDef& arg, Datum datum);

  absl::StatusOr<std::vector<Tensor>> Compute(NodeId node, int64_t max_bytes);
  void Bind(ValueId value, Tensor tensor);

  Graph& graph_;
  Budget budget_;
  std::vector<TypeId> types_;                 // By value; none where not yet known.
  std::vector<std::optional<Range>> ranges_;  // Likewise.
  absl::node_hash_map<ValueId, Tensor> bound_;
};

}  // namespace graft
