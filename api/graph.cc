#include "graft/graph.h"

#include "api/bridge.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"
#include "tools/describe/find_node.h"

namespace graft_v1 {
namespace {

using graft::NodeId;
using graft::RegionId;
using graft::ValueId;

// Nothing is inferred for such a value, since the constants above it may have been freed.
bool IsGone(const graft::Graph& graph, ValueId id) { return graph.value(id).erased; }

// The handle of what has been taken back answers as a null one does.
template <typename Self>
bool Exists(const Self& handle) {
  return handle && Bridge::ContextOf(handle)->Has(Bridge::Private(handle));
}

}  // namespace

Value Bridge::Public(Context* context, ValueId id) {
  const bool absent =
      !id || (context->Has(id) && context->graph().value(id).kind == graft::ValueKind::kAbsent);
  return absent ? Value() : Make<Value>(context, id);
}

std::string Value::name() const {
  return std::string(Exists(*this) ? context_->graph().name(ValueId(index_)) : "");
}

Type Value::type() const {
  if (!Exists(*this)) return {};
  const ValueId id(index_);
  if (IsGone(context_->graph(), id)) return Bridge::Public(context_->graph().declared_type(id));
  return context_->Ask([id](graft::Facts& facts) { return Bridge::Public(facts.TypeOf(id)); });
}

Range Value::range() const {
  const ValueId id(index_);
  if (!Exists(*this) || IsGone(context_->graph(), id)) return {};
  const graft::Range range = context_->Ask([id](graft::Facts& facts) { return facts.RangeOf(id); });
  return {range.min, range.max};
}

std::optional<Tensor> Value::constant() const {
  const ValueId id(index_);
  if (!Exists(*this) || IsGone(context_->graph(), id)) return std::nullopt;
  const graft::Tensor* tensor = context_->graph().constant(id);
  return tensor != nullptr ? std::optional(Bridge::Public(*tensor)) : std::nullopt;
}

Node Value::producer() const {
  if (!Exists(*this)) return {};
  return Bridge::Public(context_, context_->graph().value(ValueId(index_)).producer);
}

std::vector<Node> Value::users() const {
  if (!Exists(*this)) return {};
  const graft::Graph& graph = context_->graph();
  std::vector<NodeId> users;
  for (const NodeId user : graph.users(ValueId(index_))) {
    if (!graph.IsExit(user)) users.push_back(user);
  }
  std::ranges::sort(users);
  users.erase(std::unique(users.begin(), users.end()), users.end());
  return Bridge::PublicAll(context_, users);
}

std::string Node::op() const {
  return Exists(*this) ? context_->graph().op(NodeId(index_)).name : "";
}

std::string Node::dialect() const {
  if (!Exists(*this)) return "";
  const graft::OpDef& op = context_->graph().op(NodeId(index_));
  return op.declared() ? op.dialect->name : op.domain;
}

bool Node::declared() const {
  return Exists(*this) && context_->graph().op(NodeId(index_)).declared();
}

std::string Node::name() const {
  return std::string(Exists(*this) ? context_->graph().name(NodeId(index_)) : "");
}

std::string Node::label() const {
  return std::string(Exists(*this) ? graft::NodeName(context_->graph(), NodeId(index_)) : "");
}

std::string Node::ToString() const {
  return Exists(*this) ? context_->graph().Describe(NodeId(index_)) : "";
}

std::vector<Value> Node::operands() const {
  if (!Exists(*this)) return {};
  return Bridge::PublicAll(context_, context_->graph().Operands(NodeId(index_)));
}

std::vector<Value> Node::results() const {
  std::vector<Value> results(Exists(*this) ? context_->graph().node(NodeId(index_)).num_outputs
                                           : 0);
  for (int i = 0; i < std::ssize(results); ++i) results[i] = result(i);
  return results;
}

Value Node::operand(int index) const {
  if (!Exists(*this) || index < 0) return {};
  return Bridge::Public(context_, context_->graph().operand(NodeId(index_), index));
}

Value Node::result(int index) const {
  if (!Exists(*this) || index < 0 || index >= context_->graph().node(NodeId(index_)).num_outputs)
    return {};
  return Bridge::Public(context_, context_->graph().output(NodeId(index_), index));
}

std::vector<Named> Node::params() const {
  if (!Exists(*this)) return {};
  const graft::OpDef& op = context_->graph().op(NodeId(index_));
  std::vector<Named> params;
  for (int i = 0; i < op.num_params(); ++i) {
    const graft::Datum& param = context_->graph().params(NodeId(index_))[i];
    if (!param.is_none()) params.push_back({op.param(i).name, Bridge::Public(context_, param)});
  }
  return params;
}

Datum Node::arg(std::string_view name) const {
  if (!Exists(*this)) return {};
  const NodeId id(index_);
  const graft::OpDef& op = context_->graph().op(id);
  const int index = name.empty() ? -1 : op.FindArg(name);
  if (index < 0) return Datum::Unknown(Cat(op.name, " has no `", name, '`'));
  if (removed()) return Datum::Unknown("the node has been removed");
  const std::optional<graft::Datum> arg =
      context_->Ask([&](graft::Facts& facts) { return std::optional(facts.Arg(id, index)); });
  if (!arg) return Datum::Unknown("a hook failed");
  if (arg->is_none() && arg->unresolved()) return Datum::Unknown("its default needs the rank");
  return Bridge::Public(context_, *arg);
}

std::optional<int64_t> Node::host_id() const {
  if (!Exists(*this)) return std::nullopt;
  const auto found = context_->host_ids.find(NodeId(index_));
  return found != context_->host_ids.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<Node> Node::origins() const {
  if (!Exists(*this)) return {};
  return Bridge::PublicAll(context_, context_->OriginsOf(NodeId(index_)));
}

bool Node::removed() const { return *this && !context_->IsLive(NodeId(index_)); }

std::string Graph::name() const {
  return Exists(*this) ? context_->graph().region(RegionId(index_)).name : "";
}

std::vector<Value> Graph::inputs() const {
  if (!Exists(*this)) return {};
  return Bridge::PublicAll(context_, context_->graph().region(RegionId(index_)).inputs);
}

std::vector<Graph::Output> Graph::outputs() const {
  if (!Exists(*this)) return {};
  const graft::Region& region = context_->graph().region(RegionId(index_));
  std::vector<Output> outputs;
  for (uint32_t i = 0; i < region.ports.size(); ++i) {
    if (region.ports[i].hidden) continue;
    outputs.push_back({region.ports[i].name,
                       Bridge::Public(context_, context_->graph().operand(region.exit, i))});
  }
  return outputs;
}

std::vector<Node> Graph::nodes() const {
  if (!Exists(*this) || !graft::IsLive(context_->graph(), RegionId(index_))) return {};
  return Bridge::PublicAll(context_, graft::OrderedNodes(context_->graph(), RegionId(index_)));
}

}  // namespace graft_v1
