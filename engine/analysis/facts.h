// What is known about a graph's values and nodes: types, ranges and arguments.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>
#include <absl/functional/function_ref.h>

#include "engine/analysis/assumptions.h"
#include "engine/analysis/type_memo.h"
#include "engine/base/budget.h"
#include "engine/base/status.h"
#include "engine/ir/datum.h"
#include "engine/ir/graph.h"

namespace graft {

class Callees;
class InputSizes;
class UseIndex;
struct SizeNeeds;

// A node's content, whether or not the node is in the graph yet.
struct Instance {
  const OpDef* op;
  int version;
  std::span<const ValueId> operands;
  std::span<const Datum> params;
  int num_outputs;
};

// A node of the graph as an Instance. Its parameters last until the graph next grows.
class NodeInstance : public Instance {
 public:
  NodeInstance(const Graph& graph, NodeId node);
  NodeInstance(const NodeInstance&) = delete;
  NodeInstance& operator=(const NodeInstance&) = delete;

 private:
  absl::InlinedVector<ValueId, 6> storage_;
};

// Facts are worked out when first asked for, and forgotten when a change may improve them.
// inference.h says what follows for one node, and engine/eval/evaluator.h computes results.
// Nothing here recurses over the graph's depth.
class Facts final : private GraphListener {
 public:
  explicit Facts(Graph& graph);
  // These facts also rely on `assumed`, and take sizes as equal or positive where the graph as it
  // is now could not run otherwise.
  Facts(Graph& graph, const Assumptions& assumed);
  // These are the facts of `graph` as the meaning of `outer`'s node `node`.
  Facts(Graph& graph, Facts& outer, NodeId node);
  ~Facts() override;
  Facts(const Facts&) = delete;
  Facts& operator=(const Facts&) = delete;

  Graph& graph() { return graph_; }
  Budget& budget() { return *budget_; }
  // Defaults and meanings may refer to each other; one that does so forever is cut off.
  bool too_deep() const { return depth_ >= 16; }

  // Returns the value's type, as it follows from element types and from the shapes of the model's
  // inputs. A file's other shapes are often stale, so they count only if that is assumed, and only
  // where nothing can be inferred. A dimension that is not known is an anonymous symbol, so that it
  // at least equals itself.
  const Type& TypeOf(ValueId value) { return graph_.type(TypeIdOf(value)); }
  Range RangeOf(ValueId value);
  // Returns the graph's constant, or the tensor that is bound to the value; otherwise null.
  const Tensor* ConstantOf(ValueId value) const;

  // Returns the argument `op.args[index]` as a named argument sees it; see OpView::arg.
  Datum Arg(NodeId node, int index);
  Datum Arg(const Instance& node, int index);
  // Returns the rank that an axis argument counts in, if that is known.
  std::optional<int64_t> AxisRank(const Instance& node, int index);
  // Returns whether that argument is absent or equal to its default.
  bool HasDefault(NodeId node, int index);
  bool HasDefault(const Instance& node, int index);
  // Returns the operator that the node's fused activation stands for, or null.
  const OpDef* FusedActivation(NodeId node);
  // Evaluates an expression of the operator's declaration.
  Datum Declared(const Instance& node, const Expr& expr);

  // Returns what is kept about the values with many users, and the nodes with many operands.
  UseIndex& use_index();

  // Returns the function of the model that a node of `op` calls, or none. It is a region of
  // model().
  RegionId CalleeOf(const OpDef& op);
  // Returns the outermost graph, which for a meaning is not graph().
  Graph& model() { return outermost_->graph_; }
  bool is_of_meaning() const { return outermost_ != this; }

  // Returns whether the node provably meets its declaration's requirements.
  bool MeansAsDeclared(NodeId node);
  // Fails if the node is provably ill-typed.
  absl::Status CheckTypes(NodeId node);

  // Makes the value count as a constant until it is unbound. This is how an Evaluator shows one
  // node's results to the next without changing the graph.
  void Bind(ValueId value, Tensor tensor);
  void Unbind(ValueId value);
  // Lets kernels choose one answer where runtimes differ; see OpView::only_compared.
  void set_only_compared() { only_compared_ = true; }
  bool only_compared() const { return outermost_->only_compared_; }

  // Sets the bounds of an input. It must be called before anything has been asked.
  void AssumeRange(ValueId value, Range range);
  // These hear from a type hook; see OpView::RequireEqual.
  void RequireEqual(NodeId node, const Dim& a, const Dim& b);
  void RequirePositive(NodeId node, const Dim& size);
  void RequireSameCount(NodeId node);
  // Forgets what was worked out for a node's outputs, and all that follows from it.
  void Forget(NodeId node);
  void Forget(ValueId value);
  // Hears that a value which declared no shape now declares one, and forgets it if that tells more.
  void ShapeDeclared(ValueId value);

 private:
  void OperandChanged(NodeId user, ValueId before, ValueId after) override;
  void Truncated() override;
  // Calls `settle` on `value`, and first on each value that it needs and that is not `known`.
  void SettleUpstream(ValueId value, absl::FunctionRef<bool(ValueId)> known,
                      absl::FunctionRef<bool(const OpDef&)> needs_operands,
                      absl::FunctionRef<void(ValueId)> settle);

  // These three decide which declared shapes count, in facts_sizes.cc.
  InputSizes& input_sizes();
  void LearnSizes();
  Type Claimed(ValueId value);

  bool IsBound(ValueId value) const { return !bound_.empty() && bound_.contains(value); }
  TypeId TypeIdOf(ValueId value);
  TypeId CachedType(ValueId value) const {
    return value.index < types_.size() ? types_[value.index] : TypeId();
  }
  void CacheType(ValueId value, Type type);
  TypeId CacheTypeId(ValueId value, TypeId type);
  void SettleTypes(ValueId value);
  // Returns whether inference left nothing of the types to fill in.
  bool InferAndCache(NodeId node);
  std::optional<TypeQuestion> QuestionFor(NodeId node) const;

  Graph& graph_;
  Facts* outermost_ = this;
  bool names_hold_;
  bool declarations_hold_;
  bool only_compared_ = false;
  std::unique_ptr<InputSizes> input_sizes_;  // Each of these three is made when first needed.
  std::unique_ptr<Callees> callees_;
  std::unique_ptr<UseIndex> use_index_;
  // While LearnSizes runs: what the nodes that always run need of their sizes.
  SizeNeeds* needs_ = nullptr;
  std::vector<NodeId> count_keepers_;  // The nodes that call RequireSameCount meanwhile.
  Budget own_budget_;
  Budget* budget_ = &own_budget_;
  uint64_t salt_ = 0;  // Keeps the anonymous symbols of a meaning apart from those outside it.
  int depth_ = 0;      // How many declarations are being evaluated within each other.
  std::vector<TypeId> types_;                 // By value; none where not yet known.
  std::vector<std::optional<Range>> ranges_;  // By value; empty where not yet known.
  absl::node_hash_map<ValueId, Tensor> bound_;
  TypeMemo type_memo_;
  mutable uint64_t constants_read_ = 0;  // How often ConstantOf has been asked.
};

}  // namespace graft
