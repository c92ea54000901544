#include "graft/builder.h"

#include <set>

#include "api/bridge.h"
#include "dsl/syntax/arguments.h"
#include "dsl/syntax/diagnostics.h"
#include "engine/eval/builder.h"

namespace graft_v1 {
namespace {

using graft::NodeId;
using graft::OpDef;
using graft::RegionId;
using graft::ValueId;
using Held = graft::Datum::Kind;

absl::StatusOr<graft::Type> Checked(const Type& type) {
  if (const auto& q = type.quantization;
      q && (q->scales.empty() || q->axis < 0 || q->scales.size() != q->zero_points.size())) {
    return Invalid("quantization needs as many zero points as scales, and an axis from 0 on");
  }
  return graft::Storable(Bridge::Private(type));
}

}  // namespace

class Builder::Rep {
 public:
  explicit Rep(Model empty) : model_(std::move(empty)) {
    graph_.TrustDeclarations();
    open_.push_back({graft::Graph::kMain});
  }

  absl::StatusOr<Value> AddInput(std::string_view name, const Type& type) {
    GRAFT_ASSIGN(const graft::Type checked, Checked(type));
    if (name.empty() || !open_.back().input_names.emplace(name).second)
      return Invalid("the input `", name, "` needs a name of its own");
    return Bridge::Public(&context_, graph_.AddInput(region(), name, checked));
  }

  absl::StatusOr<Value> AddConstant(const Tensor& tensor, std::string_view name,
                                    const std::optional<Quantization>& quantization) {
    Type type = Bridge::Public(Bridge::Private(tensor).type());
    type.quantization = quantization;
    GRAFT_ASSIGN(const graft::Type checked, Checked(type));
    const ValueId constant = graph_.AddConstant(region(), Bridge::Private(tensor));
    graph_.SetName(constant, name);
    if (quantization) graph_.SetDeclaredType(constant, graph_.Intern(checked));
    return Bridge::Public(&context_, constant);
  }

  absl::StatusOr<Node> AddNode(const NodeSpec& spec) {
    const graft::Graph::Mark start = graph_.Begin();
    const absl::StatusOr<NodeId> node = CatchingHookFailure([&] { return TryNode(spec); });
    if (!node.ok()) context_.ForgetFacts(), graph_.RollBack(start);
    graph_.Commit();
    GRAFT_TRY(graft::InContext(spec.name.empty() ? spec.op : spec.name, node.status()));
    for (const RegionId subgraph : graph_.Subgraphs(*node)) loose_.erase(subgraph);
    if (spec.host_id) context_.host_ids[*node] = *spec.host_id;
    return Bridge::Public(&context_, *node);
  }

  absl::Status AddOutput(std::string_view name, Value value) {
    if (!value) return Invalid("the output `", name, "` needs a value");
    GRAFT_ASSIGN(const ValueId id, InSight(value));
    Open& open = open_.back();
    if (name.empty() || !open.output_names.emplace(name).second)
      return Invalid("the output `", name, "` needs a name of its own");
    if (graph_.name(id).empty()) graph_.SetName(id, name);
    open.ports.push_back({std::string(name), graph_.declared_type(id)});
    open.outputs.push_back(id);
    return absl::OkStatus();
  }

  absl::Status BeginSubgraph() {
    if (open_.size() > graft::kMaxRegionDepth)
      return Invalid("subgraphs are nested more than ", graft::kMaxRegionDepth, " deep");
    open_.push_back({graph_.AddRegion(region())});
    return absl::OkStatus();
  }

  absl::StatusOr<Graph> EndSubgraph() {
    if (open_.size() == 1) return Invalid("no subgraph has been begun");
    const RegionId subgraph = Close();
    loose_.insert(subgraph);
    return Bridge::Public(&context_, subgraph);
  }

  absl::StatusOr<Model> Finish() {
    if (open_.size() > 1) return Invalid("a subgraph has not been ended");
    if (!loose_.empty()) return Invalid("a subgraph has not been given to a node");
    if (open_[0].outputs.empty()) return Invalid("the graph has no output");
    Close();
    context_.MarkOriginal();
    Bridge::Private(model_).always_tracks_origins = true;
    return std::move(model_);
  }

 private:
  // A graph that is still being added to.
  struct Open {
    RegionId region;
    std::set<std::string> input_names;
    std::set<std::string> output_names;
    std::vector<graft::Port> ports;
    std::vector<ValueId> outputs;
  };

  RegionId region() const { return open_.back().region; }

  RegionId Close() {
    const RegionId closed = region();
    graph_.SetOutputs(closed, std::move(open_.back().ports), open_.back().outputs);
    open_.pop_back();
    return closed;
  }

  absl::StatusOr<ValueId> InSight(Value value) const {
    if (!value) return ValueId();
    if (Bridge::ContextOf(value) != &context_) return Invalid("a value is another model's");
    const ValueId id = Bridge::Private(value);
    if (std::ranges::count(open_, graph_.value(id).region, &Open::region) == 0)
      return Invalid("a value belongs to a subgraph that has been ended");
    return id;
  }

  absl::StatusOr<const OpDef*> FindOp(const NodeSpec& spec) {
    const size_t dot = spec.op.rfind('.');
    const std::string prefix = dot == std::string::npos ? "" : spec.op.substr(0, dot);
    const std::string name = spec.op.substr(dot + 1);
    if (name.empty()) return Invalid("a node needs an operator");
    if (spec.undeclared) {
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

  absl::StatusOr<graft::Datum> Operand(const Named& param) const {
    if (const std::optional<Value> value = param.value.As<Value>()) {
      GRAFT_ASSIGN(const ValueId id, InSight(*value));
      return graft::Datum::Of(id);
    }
    if (Bridge::ContextOf(param.value) != nullptr || param.value.kind() == Datum::Kind::kUnknown)
      return Invalid('`', param.name, "` takes a value, a tensor or numbers");
    return Bridge::Private(param.value);
  }

  absl::StatusOr<graft::Datum> Parameter(const graft::ArgDef& arg, const Datum& value,
                                         std::span<const graft::Datum> others) const {
    graft::Datum datum = Bridge::Private(value);
    if (datum.Is(Held::kString) && arg.kind == graft::ArgKind::kEnum)
      datum = graft::Datum::Enum(std::string(datum.text()));
    if (datum.Is(Held::kTensor)) datum = graft::Datum::Of(Bridge::Private(*value.As<Tensor>()));
    if (datum.Is(Held::kRegion) &&
        (Bridge::ContextOf(value) != &context_ || !loose_.contains(datum.region()) ||
         graph_.region(datum.region()).parent != region() || std::ranges::count(others, datum) > 0))
      return Invalid('`', arg.name, "` needs a subgraph of this graph that no node has yet");
    return graft::CoerceArg(arg, datum);
  }

  absl::StatusOr<NodeId> TryNode(const NodeSpec& spec) {
    GRAFT_ASSIGN(const OpDef* op, FindOp(spec));
    graft::Builder::Request request = {.op = op};
    for (const Value operand : spec.operands) {
      GRAFT_ASSIGN(const ValueId id, InSight(operand));
      request.operands.push_back(graft::Datum::Of(id));
    }
    std::vector<graft::Datum> params(op->num_params());
    for (const Named& param : spec.params) {
      const int index = param.name.empty() ? -1 : op->FindArg(param.name);
      if (index < 0) return Invalid(graft::NoSuchArg(*op, param.name));
      const bool is_operand = index < op->num_operands;
      if (is_operand && request.operands.size() <= index) request.operands.resize(index + 1);
      graft::Datum& slot = is_operand ? request.operands[index] : params[index - op->num_operands];
      if (!slot.is_none()) return Invalid('`', param.name, "` is given twice");
      GRAFT_ASSIGN(slot,
                   is_operand ? Operand(param) : Parameter(op->args[index], param.value, params));
    }
    std::vector<graft::Type> types;
    for (const Type& type : spec.results) {
      GRAFT_ASSIGN(types.emplace_back(), Checked(type));
    }
    if (types.empty())
      types.resize(
          std::max<size_t>(1, std::ranges::count(op->results, false, &graft::ResultDef::optional)));
    GRAFT_ASSIGN(const std::vector<ValueId> operands, Materialize(request));
    const int count = static_cast<int>(types.size());
    if (op->declared()) {
      const int version = graph_.VersionOf(*op->dialect, region());
      GRAFT_TRY(graft::CheckArity(*op, version, operands, params, count));
      GRAFT_TRY(graft::CheckAttributes(graph_, *op, version, operands));
    }
    const NodeId node = graph_.AddNode(region(), *op, operands, params, count);
    graph_.SetName(node, spec.name);
    for (int i = 0; i < count; ++i)
      graph_.SetDeclaredType(graph_.output(node, i), graph_.Intern(types[i]));
    GRAFT_TRY(CheckTypes(node, types));
    return node;
  }

  // Makes constants of the operands that were given as data.
  absl::StatusOr<std::vector<ValueId>> Materialize(const graft::Builder::Request& request) {
    std::vector<ValueId> operands;
    for (const graft::Datum& operand : request.operands) {
      if (!operand.is_none() && !operand.Is(Held::kValue)) {
        context_.facts().budget().Renew();
        graft::Builder builder(context_.facts());
        builder.Start(region(), 0);
        return builder.Operands(request);
      }
      operands.push_back(operand.is_none() ? ValueId() : operand.value());
    }
    return operands;
  }

  absl::Status CheckTypes(NodeId node, std::span<const graft::Type> declared) {
    graft::Facts& facts = context_.facts();
    facts.budget().Renew();
    GRAFT_TRY(facts.CheckTypes(node));
    for (uint32_t i = 0; i < declared.size(); ++i) {
      const graft::Type& inferred = facts.TypeOf(graph_.output(node, i));
      if (graft::ProvablyDiffer(inferred, declared[i]))
        return Invalid("its result is ", inferred.ToString(), ", not ", declared[i].ToString());
    }
    return absl::OkStatus();
  }

  Model model_;
  Context& context_ = Bridge::Private(model_).context;
  graft::Graph& graph_ = context_.graph();
  std::vector<Open> open_;    // The main graph, and each subgraph within the one before.
  std::set<RegionId> loose_;  // Ended, but not yet a node's.
};

absl::StatusOr<Builder> Builder::Create(const RuleSet& rules, std::string_view dialect,
                                        int version) {
  auto catalog = graft::CatalogOf(Bridge::Private(rules).program);
  GRAFT_ASSIGN(const graft::Dialect* found, NeedDialect(*catalog, dialect));
  if (version < 0) return Invalid("a version cannot be negative");
  graft::Graph graph(std::move(catalog), found);
  if (version > 0)
    graph.mutable_region(graft::Graph::kMain).versions.emplace_back(found->version_key(), version);
  return Builder(
      std::make_unique<Rep>(Bridge::Public(rules, {std::move(graph), graft::Format::kText, 0})));
}

Builder::Builder(std::unique_ptr<Rep> rep) : rep_(std::move(rep)) {}
Builder::Builder(Builder&&) noexcept = default;
Builder& Builder::operator=(Builder&&) noexcept = default;
Builder::~Builder() = default;

absl::StatusOr<Value> Builder::AddInput(std::string_view name, const Type& type) {
  return rep_->AddInput(name, type);
}

absl::StatusOr<Value> Builder::AddConstant(const Tensor& tensor, std::string_view name,
                                           const std::optional<Quantization>& quantization) {
  return rep_->AddConstant(tensor, name, quantization);
}

absl::StatusOr<Node> Builder::AddNode(const NodeSpec& spec) { return rep_->AddNode(spec); }

absl::Status Builder::AddOutput(std::string_view name, Value value) {
  return rep_->AddOutput(name, value);
}

absl::Status Builder::BeginSubgraph() { return rep_->BeginSubgraph(); }
absl::StatusOr<Graph> Builder::EndSubgraph() { return rep_->EndSubgraph(); }
absl::StatusOr<Model> Builder::Finish() && { return rep_->Finish(); }

}  // namespace graft_v1
