#include "api/builder_state.h"

#include "dsl/syntax/arguments.h"
#include "dsl/syntax/diagnostics.h"
#include "engine/eval/builder.h"
#include "engine/ir/file_hooks.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"

namespace graft_v1 {
namespace {

using graft::NodeId;
using graft::OpDef;
using graft::RegionId;
using graft::ValueId;
using Held = graft::Datum::Kind;

constexpr char kInterfaceIsFixed[] = "a pass cannot change the inputs and outputs of a graph";

absl::StatusOr<graft::Type> Checked(const Type& type) {
  if (const auto& q = type.quantization;
      q && (q->scales.empty() || q->axis < 0 || q->scales.size() != q->zero_points.size())) {
    return Invalid("quantization needs as many zero points as scales, and an axis from 0 on");
  }
  return graft::Storable(Bridge::Private(type));
}

absl::StatusOr<std::vector<graft::Type>> ResultTypes(const NodeSpec& spec, const OpDef& op) {
  std::vector<graft::Type> types;
  for (const Type& type : spec.results) {
    GRAFT_ASSIGN(types.emplace_back(), Checked(type));
  }
  const size_t names = spec.result_names.size();
  const size_t required = std::ranges::count(op.results, false, &graft::ResultDef::optional);
  if (types.empty()) types.resize(names > 0 ? names : std::max<size_t>(1, required));
  if (names == 0 || names == types.size()) return types;
  return Invalid("it has ", graft::Plural(types.size(), "result"), ", but ",
                 graft::Plural(names, "name"), " for them");
}

}  // namespace

absl::StatusOr<Value> BuilderState::AddInput(std::string_view name, const Type& type) {
  GRAFT_ASSIGN(const graft::Type checked, Checked(type));
  if (open_.empty()) {
    GRAFT_ASSIGN(const ValueId input, AddModelInput(name, checked));
    return Bridge::Public(&context_, input);
  }
  if (name.empty() || !open_.back().input_names.emplace(name).second)
    return Invalid("the input `", name, "` needs a name of its own");
  return Bridge::Public(&context_, graph_.AddInput(region(), name, checked));
}

absl::StatusOr<Value> BuilderState::AddConstant(const Tensor& tensor, std::string_view name,
                                                const std::optional<Quantization>& quantization) {
  Type type = Bridge::Public(Bridge::Private(tensor).type());
  type.quantization = quantization;
  GRAFT_ASSIGN(const graft::Type checked, Checked(type));
  const ValueId constant = graph_.AddConstant(region(), Bridge::Private(tensor));
  graph_.SetName(constant, name);
  if (quantization) graph_.SetDeclaredType(constant, graph_.Intern(checked));
  return Bridge::Public(&context_, constant);
}

absl::StatusOr<Node> BuilderState::AddNode(const NodeSpec& spec) {
  if (spec.host_id && purpose_ == Purpose::kRewrite)
    return Invalid("a node that a pass adds has origins, and no `host_id`");
  const absl::StatusOr<NodeId> node = Atomically([&] { return TryNode(spec); });
  GRAFT_TRY(graft::InContext(spec.name.empty() ? spec.op : spec.name, node.status()));
  for (const RegionId subgraph : graph_.Subgraphs(*node)) loose_.erase(subgraph);
  if (spec.host_id) context_.host_ids[*node] = *spec.host_id;
  return Bridge::Public(&context_, *node);
}

absl::Status BuilderState::AddOutput(std::string_view name, Value value) {
  if (!value) return Invalid("the output `", name, "` needs a value");
  if (open_.empty()) return AddModelOutput(name, value);
  GRAFT_ASSIGN(const ValueId id, InSight(value, region()));
  OpenGraph& open = open_.back();
  if (name.empty() || !open.output_names.emplace(name).second)
    return Invalid("the output `", name, "` needs a name of its own");
  if (graph_.name(id).empty()) graph_.SetName(id, name);
  open.ports.push_back({std::string(name), graph_.declared_type(id)});
  open.outputs.push_back(id);
  return absl::OkStatus();
}

absl::StatusOr<ValueId> BuilderState::AddModelInput(std::string_view /*name*/,
                                                    const graft::Type& /*type*/) {
  return Invalid(kInterfaceIsFixed);
}

absl::Status BuilderState::AddModelOutput(std::string_view /*name*/, Value /*value*/) {
  return Invalid(kInterfaceIsFixed);
}

absl::Status BuilderState::BeginSubgraph() {
  int depth = 0;
  for (RegionId id = region(); id; id = graph_.region(id).parent) ++depth;
  if (depth > graft::kMaxRegionDepth)
    return Invalid("subgraphs are nested more than ", graft::kMaxRegionDepth, " deep");
  open_.push_back({graph_.AddRegion(region())});
  return absl::OkStatus();
}

absl::StatusOr<Graph> BuilderState::EndSubgraph() {
  if (open_.empty() || !graph_.region(region()).parent)
    return Invalid("no subgraph has been begun");
  const RegionId subgraph = Close();
  loose_.insert(subgraph);
  return Bridge::Public(&context_, subgraph);
}

absl::Status BuilderState::CheckSubgraphsDone() const {
  if (!open_.empty() && graph_.region(region()).parent)
    return Invalid("a subgraph has not been ended");
  return loose_.empty() ? absl::OkStatus() : Invalid("a subgraph has not been given to a node");
}

void BuilderState::CloseAll() {
  while (!open_.empty()) Close();
}

RegionId BuilderState::Close() {
  const RegionId closed = region();
  graph_.SetOutputs(closed, std::move(open_.back().ports), open_.back().outputs);
  open_.pop_back();
  return closed;
}

absl::StatusOr<ValueId> BuilderState::InSight(Value value, RegionId region) const {
  if (!value) return ValueId();
  if (Bridge::ContextOf(value) != &context_) return Invalid("a value is another model's");
  const ValueId id = Bridge::Private(value);
  if (!context_.IsLive(id)) return Invalid("a value has been removed");
  for (; region; region = graph_.region(region).parent) {
    if (region == graph_.value(id).region) return id;
  }
  return Invalid("a value belongs to a subgraph that has been ended, or to another graph that is ",
                 "out of sight");
}

absl::Status BuilderState::KeepOrder(ValueId value, NodeId user) {
  const NodeId producer = value ? graph_.value(value).producer : NodeId();
  if (!producer) return absl::OkStatus();
  // There is no holder within a subgraph that has no node yet. That node is placed in its turn.
  RegionId at = graph_.node(user).region;
  for (; at != graph_.node(producer).region; at = graph_.node(user).region) {
    const bool is_open = std::ranges::count(open_, at, &OpenGraph::region) > 0;
    if (is_open) return absl::OkStatus();
    user = graph_.region(at).owner;
  }
  if (graph_.node(user).level > graph_.node(producer).level) return absl::OkStatus();
  return graft::AssignLevels(graph_);
}

graft::Facts& BuilderState::RenewedFacts() {
  if (purpose_ != Purpose::kRewrite) context_.facts().budget().Renew();
  return context_.facts();
}

absl::StatusOr<const OpDef*> BuilderState::FindOp(const NodeSpec& spec) {
  const size_t dot = spec.op.rfind('.');
  const std::string prefix = dot == std::string::npos ? "" : spec.op.substr(0, dot);
  const std::string name = spec.op.substr(dot + 1);
  if (name.empty()) return Invalid("a node needs an operator");
  const auto is_callee = [&](RegionId id) {
    return graph_.region(id).domain == prefix && graph_.region(id).name == name;
  };
  if (spec.undeclared || (!prefix.empty() && graph_.catalog().FindDialect(prefix) == nullptr &&
                          std::ranges::any_of(graft::TopRegions(graph_), is_callee))) {
    std::vector<graft::ArgDef> args;
    for (const auto& [param, value] : spec.params)
      args.push_back({.name = param, .kind = graft::ArgKindOf(Bridge::Private(value))});
    return &graph_.UndeclaredOp(prefix, name, std::move(args));
  }
  const graft::Dialect* dialect = &graph_.dialect();
  if (!prefix.empty()) {
    GRAFT_ASSIGN(dialect, NeedDialect(graph_.catalog(), prefix));
  }
  const int version = graph_.VersionOf(*dialect, region());
  if (const OpDef* op = dialect->FindOp(name, version)) return op;
  if (dialect->FindOp(name) != nullptr) return Invalid("it is not declared for opset ", version);
  std::vector<std::string_view> names;
  for (const OpDef* op : dialect->ops) names.push_back(op->name);
  return Invalid(dialect->name, " has no operator `", name, '`', graft::Suggestion(name, names));
}

absl::StatusOr<graft::Datum> BuilderState::Operand(const Named& param) const {
  if (const std::optional<Value> value = param.value.As<Value>()) {
    GRAFT_ASSIGN(const ValueId id, InSight(*value, region()));
    return graft::Datum::Of(id);
  }
  if (Bridge::ContextOf(param.value) != nullptr || param.value.kind() == Datum::Kind::kUnknown)
    return Invalid('`', param.name, "` takes a value, a tensor or numbers");
  return Bridge::Private(param.value);
}

absl::StatusOr<graft::Datum> BuilderState::Parameter(const graft::ArgDef& arg, const Datum& value,
                                                     std::span<const graft::Datum> others) const {
  graft::Datum datum = Bridge::Private(value);
  if (datum.Is(Held::kString) && arg.kind == graft::ArgKind::kEnum)
    datum = graft::Datum::Enum(std::string(datum.text()));
  if (datum.Is(Held::kTensor)) {
    datum = graft::Datum::Of(Bridge::Private(*value.As<Tensor>()));
  } else if (datum.Is(Held::kRegion)) {
    if (Bridge::ContextOf(value) != &context_ || !loose_.contains(datum.region()) ||
        graph_.region(datum.region()).parent != region() || std::ranges::count(others, datum) > 0)
      return Invalid('`', arg.name, "` needs a subgraph of this graph that no node has yet");
  }
  GRAFT_ASSIGN(datum, graft::CoerceArg(arg, datum));
  if (Bridge::ContextOf(value) != nullptr && !datum.Is(Held::kTensor) && !datum.Is(Held::kRegion) &&
      value.kind() != Datum::Kind::kTensor)
    return Invalid("the parameter `", arg.name, "` cannot hold a value or a node");
  return datum;
}

absl::StatusOr<NodeId> BuilderState::TryNode(const NodeSpec& spec) {
  GRAFT_ASSIGN(const OpDef* op, FindOp(spec));
  std::vector<graft::Datum> given;
  for (const Value operand : spec.operands) {
    GRAFT_ASSIGN(const ValueId id, InSight(operand, region()));
    given.push_back(graft::Datum::Of(id));
  }
  std::vector<graft::Datum> params(op->num_params());
  for (const Named& param : spec.params) {
    const int index = param.name.empty() ? -1 : op->FindArg(param.name);
    if (index < 0) return Invalid(graft::NoSuchArg(*op, param.name));
    const bool is_operand = index < op->num_operands;
    if (is_operand && given.size() <= index) given.resize(index + 1);
    graft::Datum& slot = is_operand ? given[index] : params[index - op->num_operands];
    if (!slot.is_none()) return Invalid('`', param.name, "` is given twice");
    GRAFT_ASSIGN(slot,
                 is_operand ? Operand(param) : Parameter(op->args[index], param.value, params));
  }
  GRAFT_ASSIGN(const std::vector<graft::Type> types, ResultTypes(spec, *op));
  GRAFT_ASSIGN(const std::vector<ValueId> operands, Materialize(*op, given));
  const int count = static_cast<int>(types.size());
  if (op->declared()) {
    const int version = graph_.VersionOf(*op->dialect, region());
    GRAFT_TRY(graft::CheckArity(*op, version, operands, params, count));
    GRAFT_TRY(graft::CheckAttributes(graph_, *op, version, operands));
  }
  const NodeId node = graph_.AddNode(region(), *op, operands, params, count);
  graph_.SetName(node, spec.name);
  for (int i = 0; i < count; ++i) {
    graph_.SetDeclaredType(graph_.output(node, i), graph_.Intern(types[i]));
    if (!spec.result_names.empty()) graph_.SetName(graph_.output(node, i), spec.result_names[i]);
  }
  if (purpose_ != Purpose::kNewModel) GRAFT_TRY(Place(node));
  GRAFT_TRY(CheckTypes(node, types));
  if (purpose_ != Purpose::kNewModel) GRAFT_TRY(CheckModelHolds(node));
  return node;
}

// Makes constants of the operands that were given as data.
absl::StatusOr<std::vector<ValueId>> BuilderState::Materialize(
    const OpDef& op, std::span<const graft::Datum> given) {
  std::vector<ValueId> operands;
  for (const graft::Datum& operand : given) {
    if (!operand.is_none() && !operand.Is(Held::kValue)) {
      graft::Builder builder(RenewedFacts());
      builder.Start(region(), 0);
      return builder.Operands({.op = &op, .operands = {given.begin(), given.end()}});
    }
    operands.push_back(operand.is_none() ? ValueId() : operand.value());
  }
  return operands;
}

// A new node starts at the highest level. Moving it down to its operands saves raising all that
// comes to use it. Within a subgraph, it may use a value that the subgraph's own node gives.
absl::Status BuilderState::Place(NodeId node) {
  const std::vector<NodeId> inner = graft::NodesWithin(graph_, node);
  uint32_t level = root_ && open_.empty() ? graph_.node(root_).level : 0;
  for (const NodeId user : inner) {
    for (const ValueId operand : graph_.Operands(user)) {
      const NodeId producer = operand ? graph_.value(operand).producer : NodeId();
      if (!producer) continue;
      if (graph_.node(producer).region == region()) {
        level = std::max(level, graph_.node(producer).level);
      }
    }
  }
  graph_.SetLevel(node, level);
  for (size_t i = 0; graph_.region(region()).parent && i < inner.size(); ++i) {
    for (const ValueId operand : graph_.Operands(inner[i])) {
      if (operand && graph_.value(operand).region < region()) GRAFT_TRY(KeepOrder(operand, node));
    }
  }
  return absl::OkStatus();
}

absl::Status BuilderState::CheckTypes(NodeId node, std::span<const graft::Type> declared) {
  graft::Facts& facts = RenewedFacts();
  GRAFT_TRY(facts.CheckTypes(node));
  for (uint32_t i = 0; i < declared.size(); ++i) {
    const graft::Type& inferred = facts.TypeOf(graph_.output(node, i));
    if (declared[i] != graft::Type() && graft::ProvablyDiffer(inferred, declared[i]))
      return Invalid("its result is ", inferred.ToString(), ", not ", declared[i].ToString());
  }
  return absl::OkStatus();
}

// A rule's nodes are held to the same.
absl::Status BuilderState::CheckModelHolds(NodeId node) {
  const OpDef& op = graph_.op(node);
  if (!op.declared()) return absl::OkStatus();
  if (graph_.dialect().domain && !op.dialect->domain)
    return Invalid("a model of `", graph_.dialect().name, "` cannot hold ", op.QualifiedName());
  if (const graft::FileHooks* file = graft::FileHooks::Of(graph_))
    GRAFT_TRY(file->CheckNewNode(op, graph_.params(node)));
  if (context_.facts().MeansAsDeclared(node)) return absl::OkStatus();
  return Invalid("opset ", graph_.VersionOf(*op.dialect, region()), " cannot express this node");
}

}  // namespace graft_v1
