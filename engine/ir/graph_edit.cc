// Changes to a graph, each beside the journal entry that takes it back.
#include "engine/base/huge_pages.h"
#include "engine/ir/graph.h"

namespace graft {
namespace {

// Few nodes have subgraphs, and the others should not pay for this frame.
[[gnu::noinline]] void EraseSubgraphs(Graph& graph, NodeId owner) {
  for (const RegionId subgraph : graph.Subgraphs(owner)) {
    graph.EraseNode(graph.region(subgraph).exit);
    for (const NodeId inner : graph.Nodes(subgraph)) graph.EraseNode(inner);
  }
}

// Grows an arena as it would by itself, but asks for huge pages before they are touched.
template <typename T>
[[gnu::noinline]] void Grow(std::vector<T>& arena, size_t more) {
  std::vector<T> larger;
  larger.reserve(std::max(arena.size() + more, 2 * arena.capacity()));
  PreferHugePages(reinterpret_cast<char*>(larger.data()), larger.capacity() * sizeof(T));
  larger.assign(std::move_iterator(arena.begin()), std::move_iterator(arena.end()));
  arena = std::move(larger);
}

template <typename T>
void MakeRoom(std::vector<T>& arena, size_t more) {
  if (arena.capacity() - arena.size() < more) Grow(arena, more);
}

}  // namespace

// Few uses are an exit's or a watched value's, and the others should not pay for this frame.
[[gnu::noinline]] void Graph::CountUse(UseId id, bool gained) {
  const Use& counted = use(id);
  Value& used = values_[counted.value.index];
  if (IsExit(counted.user) && node(counted.user).region == used.region && used.ports < UINT8_MAX)
    used.ports += gained ? 1 : -1;
  if (!used.watched) return;
  for (GraphListener* listener : listeners_) listener->UseChanged(counted.value, id, gained);
}

inline void Graph::Link(UseId id, UseId after) {
  Use& use = uses_[id.index];
  if (!use.value) return;
  UseId& slot = after ? uses_[after.index].next : values_[use.value.index].first_use;
  use.previous = after;
  use.next = slot;
  if (use.next) uses_[use.next.index].previous = id;
  slot = id;
  if (value(use.value).watched || IsExit(use.user)) CountUse(id, /*gained=*/true);
}

inline void Graph::Unlink(UseId id) {
  const Use& use = uses_[id.index];
  if (!use.value) return;
  (use.previous ? uses_[use.previous.index].next : values_[use.value.index].first_use) = use.next;
  if (use.next) uses_[use.next.index].previous = use.previous;
  if (value(use.value).watched || IsExit(use.user)) CountUse(id, /*gained=*/false);
}

[[gnu::flatten]] NodeId Graph::AddNode(RegionId region, const OpDef& op,
                                       std::span<const ValueId> operands,
                                       std::span<const Datum> params, int num_outputs) {
  GRAFT_ASSERT(std::ssize(params) == op.num_params());
  const NodeId id(nodes_.size());
  is_torn_ = true;
  MakeRoom(nodes_, 1);
  MakeRoom(uses_, operands.size());
  MakeRoom(params_, params.size());
  MakeRoom(values_, num_outputs);
  nodes_.push_back({.op = &op,
                    .region = region,
                    .source = id,
                    .level = id.index,
                    .first_use = use_limit(),
                    .num_operands = static_cast<uint32_t>(operands.size()),
                    .first_output = value_limit(),
                    .first_param = static_cast<uint32_t>(params_.size()),
                    .num_outputs = static_cast<uint32_t>(num_outputs),
                    .erased = false});
  for (const ValueId operand : operands) {
    uses_.push_back({.value = operand, .user = id});
    Link(UseId(uses_.size() - 1), {});
  }
  for (const Datum& param : params) {
    if (param.Is(Datum::Kind::kRegion)) {
      GRAFT_ASSERT(!regions_[param.region().index].owner);
      regions_[param.region().index].owner = id;
      nodes_.back().has_subgraphs = true;
    }
    params_.push_back(param);
  }
  for (int i = 0; i < num_outputs; ++i) AddValue(ValueKind::kResult, region, id);
  regions_[region.index].nodes.push_back(id);
  ++node_count_;
  Record({Entry::kAddNode});
  is_torn_ = false;
  return id;
}

void Graph::RemoveLastNode() {
  const Node& node = nodes_.back();
  for (uint32_t i = node.num_operands; i-- > 0;) Unlink(UseId(node.first_use + i));
  for (const RegionId subgraph : Subgraphs(NodeId(nodes_.size() - 1)))
    regions_[subgraph.index].owner = {};
  uses_.resize(node.first_use);
  params_.resize(node.first_param);
  values_.resize(node.first_output);
  if (node.op != &ExitOp()) {
    regions_[node.region.index].nodes.pop_back();
    --node_count_;
  }
  nodes_.pop_back();
}

ValueId Graph::AddConstant(RegionId region, Tensor tensor) {
  is_torn_ = true;
  const ValueId id = AddValue(ValueKind::kConstant, region, {});
  values_[id.index].tensor = tensors_.size();
  tensors_.push_back(std::move(tensor));
  regions_[region.index].constants.push_back(id);
  Record({Entry::kAddValue});
  is_torn_ = false;
  return id;
}

ValueId Graph::AddInput(RegionId region, std::string_view name, const Type& type,
                        std::optional<Tensor> default_value) {
  is_torn_ = true;
  const ValueId id = AddValue(ValueKind::kInput, region, {});
  if (default_value) {
    values_[id.index].tensor = tensors_.size();
    tensors_.push_back(*std::move(default_value));
  }
  regions_[region.index].inputs.push_back(id);
  Record({Entry::kAddValue});
  is_torn_ = false;
  SetName(id, name);
  SetDeclaredType(id, Intern(type));
  return id;
}

RegionId Graph::AddRegion(RegionId parent) {
  regions_.emplace_back().parent = parent;
  Record({Entry::kAddRegion});
  return RegionId(regions_.size() - 1);
}

Region& Graph::mutable_region(RegionId id) {
  Region& region = regions_[id.index];
  if (open_transactions_ == 0) return region;
  // The lists of nodes and constants are long, and have entries of their own.
  edited_regions_.push_back({.parent = region.parent,
                             .owner = region.owner,
                             .name = region.name,
                             .domain = region.domain,
                             .inputs = region.inputs,
                             .ports = region.ports,
                             .exit = region.exit,
                             .versions = region.versions,
                             .properties = region.properties});
  Record({Entry::kEditRegion, id.index});
  return region;
}

void Graph::SetOutputs(RegionId id, std::vector<Port> ports, std::span<const ValueId> values) {
  GRAFT_ASSERT(ports.size() == values.size());
  Region& target = mutable_region(id);
  if (target.exit && !node(target.exit).erased) EraseNode(target.exit);
  target.exit = AddNode(id, ExitOp(), values, {}, 0);
  target.ports = std::move(ports);
  // An exit comes after every node, and is neither listed nor counted as one.
  nodes_.back().level = UINT32_MAX;
  target.nodes.pop_back();
  --node_count_;
}

void Graph::Redirect(UseId id, ValueId value, UseId after) {
  Unlink(id);
  const ValueId before = std::exchange(uses_[id.index].value, value);
  Link(id, after);
  for (GraphListener* listener : listeners_) listener->OperandChanged(use(id).user, before, value);
}

[[gnu::flatten]] void Graph::SetOperand(UseId id, ValueId value) {
  Record({Entry::kSetOperand, id.index, use(id).value.index, use(id).previous.index});
  Redirect(id, value, {});
}

void Graph::RedirectUses(ValueId from, ValueId to) {
  GRAFT_ASSERT(from != to);
  for (const UseId use : uses(from)) SetOperand(use, to);
}

inline void Graph::SetErased(NodeId id, bool erased) {
  Node& node = nodes_[id.index];
  node.erased = erased;
  for (Value& output : std::span(values_).subspan(node.first_output, node.num_outputs))
    output.erased = erased;
  if (!IsExit(id)) node_count_ += erased ? -1 : 1;
}

[[gnu::flatten]] void Graph::EraseNode(NodeId id) {
  GRAFT_ASSERT(!node(id).erased);
  if (node(id).has_subgraphs) EraseSubgraphs(*this, id);
  Record({Entry::kEraseNode, id.index});
  // An unlinked use still tells where in its list it was.
  for (const UseId use : operand_uses(id)) Unlink(use);
  SetErased(id, true);
}

void Graph::EraseConstant(ValueId id) {
  GRAFT_ASSERT(constant(id) != nullptr && !is_used(id));
  if (std::exchange(values_[id.index].erased, true)) return;
  Record({Entry::kEraseConstant, id.index});
}

void Graph::SetName(ValueId id, std::string_view name) {
  Record({Entry::kValueName, id.index, std::exchange(values_[id.index].name, names_.Add(name))});
}

void Graph::Rename(NodeId id, uint32_t name) {
  if (name == NameOf(id)) return;
  if (id.index >= node_names_.size()) node_names_.resize(id.index + 1);
  Record({Entry::kNodeName, id.index, std::exchange(node_names_[id.index], name)});
}

void Graph::SetName(NodeId id, std::string_view name) { Rename(id, names_.Add(name)); }

[[gnu::flatten]] void Graph::CopyName(ValueId from, ValueId to) {
  Record({Entry::kValueName, to.index, std::exchange(values_[to.index].name, value(from).name)});
}

void Graph::CopyName(NodeId from, NodeId to) { Rename(to, NameOf(from)); }

void Graph::SetDeclaredType(ValueId id, TypeId declared) {
  has_quantization_ |= declared.index != 0 && type(declared).quantization.has_value();
  Record({Entry::kDeclaredType, id.index,
          std::exchange(values_[id.index].declared_type, declared).index});
}

void Graph::SetPortType(RegionId region, uint32_t port, TypeId declared) {
  GRAFT_ASSERT(port < regions_[region.index].ports.size());
  Type& held = regions_[region.index].ports[port].type;
  Record({Entry::kPortType, region.index, Intern(held).index, port});
  held = type(declared);
}

[[gnu::flatten]] void Graph::SetLevel(NodeId id, uint32_t level) {
  Record({Entry::kLevel, id.index, std::exchange(nodes_[id.index].level, level)});
}

void Graph::Undo(const Entry& entry) {
  switch (entry.kind) {
    case Entry::kAddNode:
      return RemoveLastNode();
    case Entry::kAddValue: {
      const Value& last = values_.back();
      Region& holder = regions_[last.region.index];
      (last.kind == ValueKind::kInput ? holder.inputs : holder.constants).pop_back();
      if (last.tensor != UINT32_MAX) tensors_.pop_back();
      return values_.pop_back();
    }
    case Entry::kAddRegion:
      return regions_.pop_back();
    case Entry::kEditRegion: {
      Region& before = edited_regions_.back();
      before.nodes = std::move(regions_[entry.id].nodes);
      before.constants = std::move(regions_[entry.id].constants);
      regions_[entry.id] = std::move(before);
      return edited_regions_.pop_back();
    }
    case Entry::kSetOperand:
      return Redirect(UseId(entry.id), ValueId(entry.before), UseId(entry.place));
    case Entry::kEraseNode:
      for (uint32_t i = node(NodeId(entry.id)).num_operands; i-- > 0;) {
        const UseId at = operand_use(NodeId(entry.id), i);
        Link(at, use(at).previous);
      }
      return SetErased(NodeId(entry.id), false);
    case Entry::kEraseConstant:
      values_[entry.id].erased = false;
      return;
    case Entry::kValueName:
      values_[entry.id].name = entry.before;
      return;
    case Entry::kNodeName:
      node_names_[entry.id] = entry.before;
      return;
    case Entry::kDeclaredType:
      values_[entry.id].declared_type = TypeId(entry.before);
      return;
    case Entry::kPortType:
      regions_[entry.id].ports[entry.place].type = type(TypeId(entry.before));
      return;
    case Entry::kLevel:
      nodes_[entry.id].level = entry.before;
      return;
  }
}

void Graph::RollBack(const Mark& mark) {
  // A torn graph is given up: std::bad_alloc is on its way out through the transactions.
  if (journal_.size() == mark.entries || is_torn_) return;
  GRAFT_ASSERT(mark.entries < journal_.size());
  ++revision_;
  for (; journal_.size() > mark.entries; journal_.pop_back()) Undo(journal_.back());
  for (GraphListener* listener : listeners_) listener->Truncated();
}

Graph Graph::CopyAt(const Mark& mark) const {
  Graph copy(*this);
  copy.listeners_.clear();
  copy.RollBack(mark);
  copy.open_transactions_ = 1;
  copy.Commit();
  copy.format_state_ = nullptr;
  return copy;
}

Graph Graph::Copy() const {
  Graph copy = CopyAt(Here());
  if (format_state_ != nullptr) copy.format_state_ = format_state_->Fork(format_state_);
  return copy;
}

void Graph::Commit() {
  if (--open_transactions_ > 0) return;
  GRAFT_ASSERT(open_transactions_ == 0);
  // Nothing can bring an erased constant back now, so its memory can go.
  for (size_t i = 0; !tensors_.empty() && i < journal_.size(); ++i) {
    const Entry& entry = journal_[i];
    if (entry.kind == Entry::kEraseConstant) tensors_[values_[entry.id].tensor] = Tensor();
  }
  kept_changes_ += static_cast<int64_t>(journal_.size());
  journal_.clear();
  edited_regions_.clear();
}

void Transaction::RollBack() {
  GRAFT_ASSERT(graph_ != nullptr);
  graph_->RollBack(start_);
  Commit();
}

}  // namespace graft
