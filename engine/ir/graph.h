// The graph that every format is read into and every rule works on.
//
// Nodes, values and uses live in arenas and are named by ids, which are never reused while they
// can be seen: an erased node keeps its id and its content. A node never changes, except that its
// operands can be redirected. Every change can be taken back (see Transaction).
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/base/assert.h"
#include "engine/base/ids.h"
#include "engine/base/lazy_range.h"
#include "engine/base/name_pool.h"
#include "engine/ir/datum.h"
#include "engine/ir/dialect.h"
#include "engine/ir/tensor.h"
#include "engine/ir/type.h"

namespace graft {

// How deep subgraphs may nest. Readers enforce it, so code may recurse over regions.
inline constexpr int kMaxRegionDepth = 100;

enum class ValueKind : uint8_t {
  kInput,  // A region's input. It may have a default, which the caller can override.
  kConstant,
  kResult,
  kAbsent,  // An optional output that its node does not produce.
};

struct Value {
  ValueKind kind;
  bool erased = false;
  bool watched = false;  // See Graph::Watch.
  // How many ports of its region it feeds. A count that has reached UINT8_MAX stays there.
  uint8_t ports = 0;
  RegionId region;
  NodeId producer;  // It is set for a kResult or a kAbsent.
  UseId first_use;
  TypeId declared_type;  // What the file says, which may be nothing or out of date.
  uint32_t name = 0;
  uint32_t tensor = UINT32_MAX;
};

// One operand of one node, and a link in the list of its value's uses.
struct Use {
  ValueId value;  // None for an absent operand.
  NodeId user;
  UseId previous;
  UseId next;
};

struct Node {
  const OpDef* op;
  RegionId region;
  // The node, as it was read, whose metadata this one carries: itself, if it was read; for a new
  // node the one that it replaces or applies again, if any.
  NodeId source;
  // No node has a lower level than a node of its region that it depends on.
  uint32_t level;
  uint32_t first_use;
  uint32_t num_operands;
  uint32_t first_output;
  uint32_t first_param;
  uint32_t num_outputs : 30;
  uint32_t has_subgraphs : 1;
  uint32_t erased : 1;
};

// An output of a region. It keeps its name and type whichever value comes to feed it.
struct Port {
  std::string name;
  Type type;
  bool hidden = false;  // Not an output to the caller, but the file refers to the value by name.
};

// Facts that a format keeps about a region, in order, for when it writes the graph from scratch.
using Properties = std::vector<std::pair<std::string, std::string>>;

// The main graph, a function's body, or a subgraph. A subgraph's nodes use the values of
// enclosing regions directly.
struct Region {
  RegionId parent;  // None for the main graph and for functions.
  NodeId owner;     // The node that has this subgraph as a parameter.
  std::string name;
  std::string domain;  // Only a function has one.
  std::vector<ValueId> inputs;
  std::vector<Port> ports;
  NodeId exit;                     // A node of Graph::ExitOp(), whose operands feed the ports.
  std::vector<NodeId> nodes;       // These two lists hold all that the region ever had, by id.
  std::vector<ValueId> constants;  // Graph::Nodes and Graph::Constants skip the erased ones.
  // For a region without a parent: the version of each domain, or of each dialect without one.
  std::vector<std::pair<std::string, int>> versions;
  Properties properties;
};

// What a reader keeps for its writer, such as the bytes that it did not understand.
struct FormatState {
  virtual ~FormatState() = default;
  // Returns the state for a copy of the graph. `self` owns this one, which will do for the copy too
  // unless rewrites change it.
  virtual std::shared_ptr<const FormatState> Fork(std::shared_ptr<const FormatState> self) const {
    return self;
  }
};

// A listener hears of changes to a graph, and of their being taken back.
class GraphListener {
 public:
  virtual ~GraphListener() = default;
  // An operand of `user` was `before` and is now `after`.
  virtual void OperandChanged(NodeId user, ValueId before, ValueId after) = 0;
  // A rollback removed the newest nodes and values, whose ids will be given out again.
  virtual void Truncated() = 0;
  // A watched value has gained or lost a use. The graph is in the middle of the change.
  virtual void UseChanged(ValueId /*value*/, UseId /*use*/, bool /*gained*/) {}
};

class Graph {
  struct NodeCursor;
  struct OperandCursor;
  struct UseCursor;
  struct UserCursor;
  template <typename Id>
  struct ListCursor;

 public:
  static constexpr RegionId kMain{0};

  // Makes a graph with an empty main region. `catalog` owns `dialect`.
  Graph(std::shared_ptr<const Catalog> catalog, const Dialect* dialect);
  Graph(Graph&&) = default;
  Graph& operator=(Graph&&) = default;

  // Returns a graph with the same content and ids, which shares the weights' data. It has no
  // listeners and no open transaction.
  Graph Copy() const;

  const Catalog& catalog() const { return *catalog_; }
  const std::shared_ptr<const Catalog>& shared_catalog() const { return catalog_; }
  const Dialect& dialect() const { return *dialect_; }

  // ---- Looking. References and spans last until the next addition.

  const Node& node(NodeId id) const { return nodes_[id.index]; }
  const Value& value(ValueId id) const { return values_[id.index]; }
  const Use& use(UseId id) const { return uses_[id.index]; }
  const Region& region(RegionId id) const { return regions_[id.index]; }
  // Each limit is one more than the largest id of its kind.
  uint32_t node_limit() const { return nodes_.size(); }
  uint32_t value_limit() const { return values_.size(); }
  uint32_t use_limit() const { return uses_.size(); }
  uint32_t region_limit() const { return regions_.size(); }
  // Returns the number of live nodes in all regions, without their exits.
  int64_t node_count() const { return node_count_; }

  const OpDef& op(NodeId id) const { return *node(id).op; }
  bool IsExit(NodeId id) const { return node(id).op == &ExitOp(); }
  static const OpDef& ExitOp() { return kExitOp; }

  // Returns none for an absent operand, which includes those past the last.
  ValueId operand(NodeId id, uint32_t i) const {
    return i < node(id).num_operands ? uses_[node(id).first_use + i].value : ValueId();
  }
  UseId operand_use(NodeId id, uint32_t i) const { return UseId(node(id).first_use + i); }
  uint32_t operand_index(UseId id) const { return id.index - node(use(id).user).first_use; }
  // Returns a copy of the operands. To walk them, operands() is cheaper.
  std::vector<ValueId> Operands(NodeId id) const;
  ValueId output(NodeId id, uint32_t i) const { return ValueId(node(id).first_output + i); }
  uint32_t output_index(ValueId id) const {
    return id.index - node(value(id).producer).first_output;
  }
  // Returns a datum for each parameter of the operator, which is `none` where the node lacks it.
  std::span<const Datum> params(NodeId id) const {
    return {params_.data() + node(id).first_param, static_cast<size_t>(op(id).num_params())};
  }
  // Returns the subgraphs among a node's parameters.
  std::vector<RegionId> Subgraphs(NodeId id) const {
    return node(id).has_subgraphs ? FindSubgraphs(id) : std::vector<RegionId>();
  }
  // Returns the values that feed the ports of a region.
  std::vector<ValueId> Outputs(RegionId id) const { return Operands(region(id).exit); }

  // A name may be empty, and need not be unique; see ValueNames.
  std::string_view name(ValueId id) const { return names_.Get(value(id).name); }
  std::string_view name(NodeId id) const { return names_.Get(NameOf(id)); }
  // Returns how messages refer to a node: "Conv `conv1`".
  std::string Describe(NodeId id) const;

  // Returns null unless the value is a constant. The pointer lasts as long as the value.
  const Tensor* constant(ValueId id) const {
    return value(id).kind == ValueKind::kConstant ? &tensors_[value(id).tensor] : nullptr;
  }
  // Returns null unless the value is an input with a default.
  const Tensor* input_default(ValueId id) const;
  const Type& declared_type(ValueId id) const { return type(value(id).declared_type); }
  bool has_quantization() const { return has_quantization_; }

  bool is_used(ValueId id) const { return static_cast<bool>(value(id).first_use); }
  // Returns whether any output of the node is used.
  bool is_used(NodeId id) const;
  // Returns whether the value feeds a port of its own region.
  bool IsOutput(ValueId id) const;

  // Returns the node of `outer` that is `id` or holds it in a subgraph, or none.
  NodeId AncestorIn(RegionId outer, NodeId id) const;
  // Returns the version of `dialect` that the nodes of `region` follow: the newest unless stated.
  int VersionOf(const Dialect& dialect, RegionId region) const;

  // Types are interned; TypeId(0) is the type of which nothing is known. References last.
  const Type& type(TypeId id) const { return types_[id.index]; }
  TypeId Intern(const Type& type) const;

  // Returns whether any change made in a transaction has been kept.
  bool modified() const { return kept_changes_ > 0; }
  // Returns a number that differs after every change, and after taking one back.
  uint64_t revision() const { return revision_; }

  // ---- Walking. The graph may be added to while any of these ranges is walked.

  // Returns the live nodes of all regions from `first` on, by id and without the exits. This range
  // and the next two also reach what is added meanwhile, and skip what is erased meanwhile.
  LazyRange<NodeCursor> Nodes(NodeId first = NodeId(0)) const;
  // Returns the live nodes of one region, by id and without its exit; see also OrderedNodes.
  LazyRange<ListCursor<NodeId>> Nodes(RegionId id) const;
  // Returns the live constants of one region.
  LazyRange<ListCursor<ValueId>> Constants(RegionId id) const;
  // Each returns the ids that there are now, from `first` on, erased ones and exits included.
  IdRange<NodeId> AllNodeIds(uint32_t first = 0) const {
    return IdsBetween<NodeId>(first, node_limit());
  }
  IdRange<ValueId> AllValueIds(uint32_t first = 0) const {
    return IdsBetween<ValueId>(first, value_limit());
  }
  IdRange<RegionId> AllRegionIds() const { return IdsBetween<RegionId>(0, region_limit()); }

  // Returns a node's operands, with none for each that is absent.
  LazyRange<OperandCursor> operands(NodeId id) const;
  IdRange<UseId> operand_uses(NodeId id) const {
    return IdsBetween<UseId>(node(id).first_use, node(id).first_use + node(id).num_operands);
  }
  // Returns a node's outputs, absent ones included.
  IdRange<ValueId> outputs(NodeId id) const {
    return IdsBetween<ValueId>(node(id).first_output, node(id).first_output + node(id).num_outputs);
  }
  // Returns a value's uses, the newest first. The current one may be redirected meanwhile.
  LazyRange<UseCursor> uses(ValueId id) const;
  // Returns the node of each use, which may be an exit, lie in a subgraph, or come twice.
  LazyRange<UserCursor> users(ValueId id) const;

  // ---- Changing regions.

  // Adds a subgraph of `parent`, to be given to a node as a parameter; without a parent, a
  // function.
  RegionId AddRegion(RegionId parent);
  // Returns a region whose name, domain, inputs, ports, versions and properties may be edited. A
  // rollback to a mark from before this call restores them.
  Region& mutable_region(RegionId id);
  ValueId AddInput(RegionId region, std::string_view name, const Type& type,
                   std::optional<Tensor> default_value = std::nullopt);
  // Replaces the outputs that the region had, and erases its old exit. Each port has one value.
  void SetOutputs(RegionId region, std::vector<Port> ports, std::span<const ValueId> values);
  // Returns an operator that no dialect declares. It takes any operands, and has side effects. Of
  // each parameter only the name and kind count.
  const OpDef& UndeclaredOp(std::string_view domain, std::string_view name,
                            std::vector<ArgDef> params);

  // Returns whether whoever runs rules on the graph also wrote its declared shapes, as a test's
  // author or a host does. They then hold, whereas those of a file are only claims.
  bool declarations_hold() const { return declarations_hold_; }
  void TrustDeclarations() { declarations_hold_ = true; }

  const FormatState* format_state() const { return format_state_.get(); }
  void set_format_state(std::shared_ptr<const FormatState> state) {
    format_state_ = std::move(state);
  }

  // ---- Changing nodes and values.

  // Adds a node, whose level is its id. `params` has one entry for each parameter of `op`.
  NodeId AddNode(RegionId region, const OpDef& op, std::span<const ValueId> operands,
                 std::span<const Datum> params, int num_outputs);
  ValueId AddConstant(RegionId region, Tensor tensor);
  void SetOperand(UseId use, ValueId value);
  // Gives all the uses of `from` to `to`.
  void RedirectUses(ValueId from, ValueId to);
  // Erases a node that nothing uses, with its subgraphs. Its operands lose those uses.
  void EraseNode(NodeId id);
  // Erases a constant that nothing uses, unless it is erased already.
  void EraseConstant(ValueId id);

  void SetName(ValueId id, std::string_view name);
  void SetName(NodeId id, std::string_view name);
  // Gives `to` the name of `from`, which keeps it too.
  void CopyName(ValueId from, ValueId to);
  void CopyName(NodeId from, NodeId to);
  void SetDeclaredType(ValueId id, TypeId type);
  void SetPortType(RegionId region, uint32_t port, TypeId type);
  void SetLevel(NodeId id, uint32_t level);
  // These two are not journaled, so they are only for a node that has just been added.
  void SetSource(NodeId id, NodeId source) { nodes_[id.index].source = source; }
  void MarkAbsent(ValueId id) { values_[id.index].kind = ValueKind::kAbsent; }

  // ---- The journal.

  struct Mark {
    size_t entries;
    uint32_t nodes;
    uint32_t values;
  };
  Mark Here() const { return {journal_.size(), node_limit(), value_limit()}; }
  // Restores the graph exactly as it was at `mark`, which lies in an open transaction.
  void RollBack(const Mark& mark);
  // Returns a copy of the graph as it was at `mark`, which lies in an open transaction. It is for
  // looking at, so it has nothing of the file's own state.
  Graph CopyAt(const Mark& mark) const;
  // These two open and close a transaction. Transaction calls them, and cannot miss the second.
  Mark Begin() {
    ++open_transactions_;
    return Here();
  }
  void Commit();

  void AddListener(GraphListener* listener) { listeners_.push_back(listener); }
  void RemoveListener(GraphListener* listener) { std::erase(listeners_, listener); }
  // From now on, tells the listeners of each use that the value gains or loses.
  void Watch(ValueId id) { values_[id.index].watched = true; }

 private:
  struct Entry {
    enum Kind : uint8_t {
      kAddNode,
      kAddValue,  // A constant or an input.
      kAddRegion,
      kEditRegion,
      kSetOperand,
      kEraseNode,
      kEraseConstant,
      kValueName,
      kNodeName,
      kDeclaredType,
      kPortType,
      kLevel,
    } kind;
    uint32_t id;
    uint32_t before;
    uint32_t place;  // The use before this one in its list, or the index of a port.
  };

  static const OpDef kExitOp;

  Graph(const Graph&) = default;

  void Record(Entry entry) {
    ++revision_;
    if (open_transactions_ > 0) journal_.push_back(entry);
  }
  std::vector<RegionId> FindSubgraphs(NodeId id) const;
  void Undo(const Entry& entry);
  void RemoveLastNode();
  ValueId AddValue(ValueKind kind, RegionId region, NodeId producer);
  uint32_t NameOf(NodeId id) const {
    return id.index < node_names_.size() ? node_names_[id.index] : 0;
  }
  void Rename(NodeId id, uint32_t name);
  void Link(UseId id, UseId after);
  void Unlink(UseId id);
  void CountUse(UseId id, bool gained);
  void Redirect(UseId id, ValueId value, UseId after);
  void SetErased(NodeId id, bool erased);

  std::shared_ptr<const Catalog> catalog_;
  const Dialect* dialect_;
  std::shared_ptr<const FormatState> format_state_;

  std::vector<Node> nodes_;
  std::vector<Value> values_;
  std::vector<Use> uses_;
  std::vector<Datum> params_;
  std::deque<Tensor> tensors_;
  std::deque<Region> regions_;
  int64_t node_count_ = 0;

  NamePool names_;
  std::vector<uint32_t> node_names_;  // By node, as far as any has a name.

  // The types are a cache, which analyses of a constant graph add to.
  mutable std::deque<Type> types_;
  mutable absl::flat_hash_map<uint64_t, TypeId> types_by_hash_;
  bool has_quantization_ = false;
  bool declarations_hold_ = false;

  absl::flat_hash_map<std::string, std::shared_ptr<OpDef>> undeclared_ops_;

  std::vector<Entry> journal_;
  std::vector<Region> edited_regions_;  // For each kEditRegion: the region before, less its lists.
  int open_transactions_ = 0;
  // Memory ran out in the middle of a change, so the journal no longer fits the graph.
  bool is_torn_ = false;
  int64_t kept_changes_ = 0;
  uint64_t revision_ = 0;
  std::vector<GraphListener*> listeners_;
};

// A scope whose changes to a graph are taken back when it ends, unless they have been committed.
// Transactions nest: what an inner one has committed, an outer one can still take back.
class [[nodiscard]] Transaction {
 public:
  explicit Transaction(Graph& graph) : graph_(&graph), start_(graph.Begin()) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() {
    if (graph_ != nullptr) RollBack();
  }

  const Graph::Mark& start() const { return start_; }

  // Each of these ends the transaction, so only one may be called.
  void Commit() {
    GRAFT_ASSERT(graph_ != nullptr);
    std::exchange(graph_, nullptr)->Commit();
  }
  void RollBack();

 private:
  Graph* graph_;  // Null once the transaction has ended.
  Graph::Mark start_;
};

// ---- The cursors behind a graph's ranges. They hold ids rather than pointers, since arenas move.

struct Graph::NodeCursor {
  NodeCursor(const Graph& of, NodeId first) : graph(&of), at(first) { Skip(); }
  bool Done() const { return at.index >= graph->node_limit(); }
  NodeId Current() const { return at; }
  void Advance() { ++at.index, Skip(); }
  void Skip() {
    while (!Done() && (graph->node(at).erased || graph->IsExit(at))) ++at.index;
  }

  const Graph* graph;
  NodeId at;
};

template <typename Id>
struct Graph::ListCursor {
  ListCursor(const Graph& of, const std::vector<Id>& ids) : graph(&of), list(&ids) { Skip(); }
  bool Done() const { return at >= list->size(); }
  Id Current() const { return (*list)[at]; }
  void Advance() { ++at, Skip(); }
  void Skip() {
    while (!Done() && IsErased(Current())) ++at;
  }
  bool IsErased(NodeId id) const { return graph->node(id).erased; }
  bool IsErased(ValueId id) const { return graph->value(id).erased; }

  const Graph* graph;
  const std::vector<Id>* list;  // Regions do not move.
  size_t at = 0;
};

struct Graph::OperandCursor {
  bool Done() const { return uses.Done(); }
  ValueId Current() const { return graph->use(uses.Current()).value; }
  void Advance() { uses.Advance(); }

  IdCursor<UseId> uses;
  const Graph* graph;
};

struct Graph::UseCursor {
  UseCursor(const Graph& of, ValueId value) : graph(&of), next(of.value(value).first_use) {
    Advance();
  }
  bool Done() const { return !at; }
  UseId Current() const { return at; }
  void Advance() {
    at = next;
    if (at) next = graph->use(at).next;
  }

  const Graph* graph;
  UseId at;
  UseId next;  // It is read ahead, so that `at` may leave the list.
};

struct Graph::UserCursor {
  bool Done() const { return uses.Done(); }
  NodeId Current() const { return uses.graph->use(uses.Current()).user; }
  void Advance() { uses.Advance(); }

  UseCursor uses;
};

inline LazyRange<Graph::NodeCursor> Graph::Nodes(NodeId first) const {
  return LazyRange(NodeCursor(*this, first));
}
inline LazyRange<Graph::ListCursor<NodeId>> Graph::Nodes(RegionId id) const {
  return LazyRange(ListCursor<NodeId>(*this, region(id).nodes));
}
inline LazyRange<Graph::ListCursor<ValueId>> Graph::Constants(RegionId id) const {
  return LazyRange(ListCursor<ValueId>(*this, region(id).constants));
}
inline LazyRange<Graph::OperandCursor> Graph::operands(NodeId id) const {
  const uint32_t first = node(id).first_use;
  return LazyRange(OperandCursor{{first, first + node(id).num_operands}, this});
}
inline LazyRange<Graph::UseCursor> Graph::uses(ValueId id) const {
  return LazyRange(UseCursor(*this, id));
}
inline LazyRange<Graph::UserCursor> Graph::users(ValueId id) const {
  return LazyRange(UserCursor{{*this, id}});
}

}  // namespace graft
