// Builds the nodes and constants that a rule's expressions ask for.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "engine/analysis/facts.h"
#include "engine/base/status.h"
#include "engine/ir/datum.h"

namespace graft {

// What a builder builds is added to the graph at once, unused, and it is up to the caller to keep
// that or roll it back. It never builds a node that is ill-typed or that the model cannot hold.
class Builder {
 public:
  // A result this small is folded whatever its operands' size.
  static constexpr int64_t kAlwaysFoldedBytes = 1024;

  enum Scope : uint8_t { kStorable, kAnyDialect };
  explicit Builder(Facts& facts, Scope scope = kStorable)
      : facts_(facts), graph_(facts.graph()), scope_(scope) {}

  // Begins an attempt, whose nodes go into `region`, at `level` or later.
  void Start(RegionId region, uint32_t level) {
    region_ = region;
    level_ = level;
    first_node_ = graph_.node_limit();
    first_value_ = graph_.value_limit();
    ClearRefusal();
  }

  struct Request {
    const OpDef* op = nullptr;
    NodeId base;  // The node to apply again, keeping all that is not given.
    absl::InlinedVector<Datum, 4> operands;
    bool has_all_operands = false;  // None of the base's variadic operands is kept.
    absl::InlinedVector<std::pair<std::string_view, Datum>, 2> named;
    int min_outputs = 0;
    DType result_dtype = DType::kUnknown;  // What the result should be, if nothing else decides.
  };
  // Builds a node and returns it, or unknown if it is refused.
  Datum Build(const Request& request);

  // Builds a node like `base`, but without its fused activation. Returns none if it is refused.
  NodeId BuildWithoutActivation(NodeId base);

  // Returns just the request's operands, with compile-time values made constants, for a reader that
  // adds the node itself.
  absl::StatusOr<std::vector<ValueId>> Operands(const Request& request);

  // Returns why the last node was refused, or OK if none was since Start() or ClearRefusal().
  const absl::Status& refusal() const { return refusal_; }
  void ClearRefusal() {
    if (!refusal_.ok()) refusal_ = absl::OkStatus();
  }

  // Returns output `i` of any node: a constant, if this built the node and folded it.
  Datum Output(NodeId node, uint32_t i) const;
  // Returns the value that `datum` is, or that is its node's first output. Returns none where it
  // takes Materialize to tell.
  ValueId PlainValue(const Datum& datum) const {
    if (datum.Is(Datum::Kind::kValue)) return datum.value();
    if (!datum.Is(Datum::Kind::kNode) || !IsNew(datum.node())) return {};
    const ValueId value = graph_.output(datum.node(), 0);
    const bool is_plain = graph_.node(datum.node()).num_outputs > 0 &&
                          graph_.value(value).kind == ValueKind::kResult &&
                          !built_[datum.node().index - first_node_].first_folded;
    return is_plain ? value : ValueId();
  }
  // Returns a list of values as its items, and anything else as one result.
  absl::InlinedVector<Datum, 2> Results(const Datum& datum) const;
  // Returns `datum` as a value of the graph. A compile-time value becomes a constant of `dtype`,
  // or, if that is unknown, of its own natural type.
  absl::StatusOr<ValueId> Materialize(const Datum& datum, DType dtype);

  // Gives the results of a new node this element type and quantization, whatever else would follow.
  absl::Status StateQuantization(NodeId node, DType dtype, const Quantization& quantization);

  // Each returns whether this attempt made the node or the value.
  bool IsNew(NodeId node) const { return node.index >= first_node_; }
  bool IsNew(ValueId value) const { return value.index >= first_value_; }
  uint32_t first_new_node() const { return first_node_; }
  // Returns the node that a new node applies again, if any.
  NodeId BaseOf(NodeId node) const { return built_[node.index - first_node_].base; }

 private:
  friend class QuantizationPlanner;

  // An operand that a rule gave as real numbers, and that is stored as integers.
  struct Literal {
    uint32_t position;
    Tensor reals;
  };
  struct Built {
    NodeId base;
    ValueId first_folded;       // Its results as constants, which have consecutive ids.
    bool is_stated = false;     // See StateQuantization.
    bool is_undecided = false;  // Its results are quantized, and nothing says how so far.
    std::vector<Literal> literals;
  };
  struct Draft;

  absl::Status TryBuild(const Request& request, NodeId& node);
  absl::Status Gather(const Request& request, Draft& draft);
  absl::Status SetParam(const ArgDef& arg, const Datum& datum, Datum& param) const;
  void GatherOperands(const Request& request, Draft& draft) const;
  absl::Status MakeOperands(const Request& request, Draft& draft);
  absl::StatusOr<DType> OperandType(const Request& request, const Draft& draft, int position);
  absl::Status FitToVersion(const Request& request, Draft& draft);
  absl::Status FitArgToVersion(const Request& request, Draft& draft, int index);
  NodeId Add(const Request& request, const Draft& draft);
  void InheritFromBase(const Request& request, NodeId node);
  absl::Status Quantize(NodeId node);
  void FoldIfSmall(NodeId node);

  Facts& facts_;
  Graph& graph_;
  Scope scope_;
  RegionId region_;
  uint32_t level_ = 0;
  uint32_t first_node_ = 0;
  uint32_t first_value_ = 0;
  std::vector<Built> built_;  // By node, from first_node_.
  absl::Status refusal_;
};

// Fails if an operand that `version` stores as an attribute is not a constant.
absl::Status CheckAttributes(const Graph& graph, const OpDef& op, int version,
                             std::span<const ValueId> operands);

}  // namespace graft
