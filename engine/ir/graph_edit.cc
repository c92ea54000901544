// Changes to a graph, each beside the journal entry that takes it back.
#include "engine/ir/graph.h"

namespace graft {

inline void Graph::Link(UseId id, UseId after) {
  Use& use = uses_[id.index];
  if (!use.value) return;
  UseId& slot = after ? uses_[after.index].next : values_[use.value.index].first_use;
  use.previous = after;
  use.next = slot;
  if (use.next) uses_[use.next.index].previous = id;
  slot = id;
}

inline void Graph::Unlink(UseId id) {
  const Use& use = uses_[id.index];
  if (!use.value) return;
  (use.previous ? uses_[use.previous.index].next : values_[use.value.index].first_use) = use.next;
  if (use.next) uses_[use.next.index].previous = use.previous;
}

NodeId Graph::AddNode(RegionId region, const OpDef& op, std::span<const ValueId> operands,
                      std::span<const Datum> params, int num_outputs) {
  const NodeId id(nodes_.size());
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
      regions_[param.region().index].owner = id;
      nodes_.back().has_subgraphs = true;
    }
    params_.push_back(param);
  }
  for (int i = 0; i < num_outputs; ++i) AddValue(ValueKind::kResult, region, id);
  regions_[region.index].nodes.push_back(id);
  ++node_count_;
  Record({Entry::kAddNode});
  return id;
}

void Graph::RemoveLastNode() {
  const Node& node = nodes_.back();
  for (uint32_t i = node.num_operands; i-- > 0;) Unlink(UseId(node.first_use + i));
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
  const ValueId id = AddValue(ValueKind::kConstant, region, {});
  values_[id.index].tensor = tensors_.size();
  tensors_.push_back(std::move(tensor));
  regions_[region.index].constants.push_back(id);
  Record({Entry::kAddConstant});
  return id;
}

void Graph::Redirect(UseId id, ValueId value, UseId after) {
  Unlink(id);
  const ValueId before = std::exchange(uses_[id.index].value, value);
  Link(id, after);
  for (GraphListener* listener : listeners_) listener->OperandChanged(use(id).user, before, value);
}

void Graph::SetOperand(UseId id, ValueId value) {
  Record({Entry::kSetOperand, id.index, use(id).value.index, use(id).previous.index});
  Redirect(id, value, {});
}

inline void Graph::SetErased(NodeId id, bool erased) {
  Node& node = nodes_[id.index];
  node.erased = erased;
  for (Value& output : std::span(values_).subspan(node.first_output, node.num_outputs))
    output.erased = erased;
  if (!IsExit(id)) node_count_ += erased ? -1 : 1;
}

void Graph::EraseNode(NodeId id) {
  if (node(id).has_subgraphs) {
    for (const RegionId subgraph : Subgraphs(id)) {
      EraseNode(region(subgraph).exit);
      for (const NodeId inner : region(subgraph).nodes) {
        if (!node(inner).erased) EraseNode(inner);
      }
    }
  }
  // An unlinked use still tells where in its list it was.
  for (uint32_t use = node(id).first_use, end = use + node(id).num_operands; use < end; ++use)
    Unlink(UseId(use));
  SetErased(id, true);
  Record({Entry::kEraseNode, id.index});
}

void Graph::EraseConstant(ValueId id) {
  values_[id.index].erased = true;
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

void Graph::CopyName(ValueId from, ValueId to) {
  Record({Entry::kValueName, to.index, std::exchange(values_[to.index].name, value(from).name)});
}

void Graph::CopyName(NodeId from, NodeId to) { Rename(to, NameOf(from)); }

void Graph::SetDeclaredType(ValueId id, TypeId declared) {
  has_quantization_ |= declared.index != 0 && type(declared).quantization.has_value();
  Record({Entry::kDeclaredType, id.index,
          std::exchange(values_[id.index].declared_type, declared).index});
}

void Graph::SetPortType(RegionId region, uint32_t port, TypeId declared) {
  Type& held = regions_[region.index].ports[port].type;
  Record({Entry::kPortType, region.index, Intern(held).index, port});
  held = type(declared);
}

void Graph::SetLevel(NodeId id, uint32_t level) {
  Record({Entry::kLevel, id.index, std::exchange(nodes_[id.index].level, level)});
}

void Graph::Undo(const Entry& entry) {
  switch (entry.kind) {
    case Entry::kAddNode:
      return RemoveLastNode();
    case Entry::kAddConstant: {  // Or an input, the other kind of value without a node.
      const Value& last = values_.back();
      Region& holder = regions_[last.region.index];
      (last.kind == ValueKind::kInput ? holder.inputs : holder.constants).pop_back();
      if (last.tensor != UINT32_MAX) tensors_.pop_back();
      return values_.pop_back();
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

Graph::Mark Graph::Begin() {
  ++open_transactions_;
  return Here();
}

void Graph::RollBack(const Mark& mark) {
  if (journal_.size() == mark.entries) return;
  ++revision_;
  for (; journal_.size() > mark.entries; journal_.pop_back()) Undo(journal_.back());
  // A subgraph that was added whole since the mark has lost its exit, and all else.
  while (regions_.back().parent && regions_.back().exit &&
         regions_.back().exit.index >= node_limit()) {
    regions_.pop_back();
  }
  for (GraphListener* listener : listeners_) listener->Truncated();
}

void Graph::Commit() {
  if (--open_transactions_ > 0) return;
  // Nothing can bring an erased constant back now, so its memory can go.
  for (size_t i = 0; !tensors_.empty() && i < journal_.size(); ++i) {
    const Entry& entry = journal_[i];
    if (entry.kind == Entry::kEraseConstant) tensors_[values_[entry.id].tensor] = Tensor();
  }
  kept_changes_ += static_cast<int64_t>(journal_.size());
  journal_.clear();
}

}  // namespace graft
