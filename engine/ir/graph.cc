// Looking at a graph. Changes and their journal are in graph_edit.cc.
#include "engine/ir/graph.h"

#include <algorithm>

namespace graft {
namespace {

OpDef OpaqueOp(std::string_view domain, std::string_view name) {
  OpDef op;
  op.domain = domain;
  op.name = name;
  op.args.push_back({.name = "", .optional = true, .variadic = true});
  op.num_operands = 1;
  op.results.push_back({.optional = true, .variadic = true});
  op.effects = true;
  return op;
}

}  // namespace

Graph::Graph(std::shared_ptr<const Catalog> catalog, const Dialect* dialect)
    : catalog_(std::move(catalog)), dialect_(dialect) {
  regions_.emplace_back();
  Intern(Type());
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the matcher reads it without a guard.
const OpDef Graph::kExitOp = OpaqueOp("", "return");

std::vector<ValueId> Graph::Operands(NodeId id) const {
  std::vector<ValueId> operands(node(id).num_operands);
  for (uint32_t i = 0; i < operands.size(); ++i) operands[i] = operand(id, i);
  return operands;
}

std::vector<RegionId> Graph::FindSubgraphs(NodeId id) const {
  std::vector<RegionId> subgraphs;
  for (const Datum& param : params(id)) {
    if (param.Is(Datum::Kind::kRegion)) subgraphs.push_back(param.region());
  }
  return subgraphs;
}

std::string Graph::Describe(NodeId id) const {
  std::string_view label = name(id);
  if (label.empty() && node(id).num_outputs > 0) label = name(output(id, 0));
  return label.empty() ? op(id).name : Cat(op(id).name, " `", label, '`');
}

const Tensor* Graph::input_default(ValueId id) const {
  const Value& input = value(id);
  return input.kind == ValueKind::kInput && input.tensor != UINT32_MAX ? &tensors_[input.tensor]
                                                                       : nullptr;
}

bool Graph::is_used(NodeId id) const {
  return std::ranges::any_of(outputs(id), [this](ValueId output) { return is_used(output); });
}

bool Graph::IsOutput(ValueId id) const {
  if (value(id).ports < UINT8_MAX) return value(id).ports > 0;
  const NodeId exit = region(value(id).region).exit;
  return std::ranges::any_of(users(id), [exit](NodeId user) { return user == exit; });
}

NodeId Graph::AncestorIn(RegionId outer, NodeId id) const {
  while (id && node(id).region != outer) id = region(node(id).region).owner;
  return id;
}

int Graph::VersionOf(const Dialect& dialect, RegionId id) const {
  // Every attempt at a rule asks, mostly of the main graph, which is the quickest to find.
  const Region* top = id == kMain ? &regions_.front() : &region(id);
  for (; top->parent; top = &region(id)) id = top->parent;
  const std::string& key = dialect.version_key();
  for (const auto& [domain, version] : top->versions) {
    if (domain == key) return version;
  }
  return id == kMain ? dialect.DefaultVersion() : VersionOf(dialect, kMain);
}

TypeId Graph::Intern(const Type& type) const {
  for (uint64_t hash = type.Hash();; ++hash) {
    const auto [entry, added] = types_by_hash_.try_emplace(hash, types_.size());
    if (added) types_.push_back(type);
    if (added || types_[entry->second.index] == type) return entry->second;
  }
}

const OpDef& Graph::UndeclaredOp(std::string_view domain, std::string_view name,
                                 std::vector<ArgDef> params) {
  std::string key = Cat(domain.size(), ' ', domain, name.size(), ' ', name);
  for (const ArgDef& param : params) {
    Append(key, ArgKindName(param.kind), param.name.size(), ' ', param.name);
  }
  std::shared_ptr<OpDef>& op = undeclared_ops_[key];
  if (op == nullptr) {
    op = std::make_shared<OpDef>(OpaqueOp(domain, name));
    std::ranges::move(params, std::back_inserter(op->args));
  }
  return *op;
}

ValueId Graph::AddValue(ValueKind kind, RegionId region, NodeId producer) {
  values_.push_back(
      {.kind = kind, .region = region, .producer = producer, .declared_type = TypeId(0)});
  return ValueId(values_.size() - 1);
}

}  // namespace graft
