// From a request to a node. Operands that must become constants are in builder_constants.cc.
#include "engine/eval/builder.h"

#include "engine/base/cause.h"
#include "engine/eval/builder_draft.h"
#include "engine/eval/evaluator.h"
#include "engine/eval/function_pool.h"
#include "engine/eval/quantization_planner.h"
#include "engine/ir/equality.h"
#include "engine/ir/file_hooks.h"
#include "engine/ir/regions.h"

namespace graft {
namespace {

using Kind = Datum::Kind;

constexpr int64_t kMaxOutputs = 1 << 20;

int RequiredOutputs(const OpDef& op) {
  return static_cast<int>(std::ranges::count(op.results, false, &ResultDef::optional));
}

bool IsEmptyList(const Datum& datum) { return datum.Is(Kind::kList) && datum.list().empty(); }

// The file would make such a node a call of that function, whose body was made for other nodes.
absl::Status CheckNoFunctionHides(Facts& facts, const OpDef& op, RegionId region) {
  Graph& graph = facts.graph();
  if (graph.region_limit() == 1 || !op.dialect->domain) return absl::OkStatus();
  const Region& top = graph.region(TopOf(graph, region));
  if (op.meaning != nullptr && top.domain == *op.dialect->domain && HasStem(top.name, op.name))
    return Invalid("the function `", top.name, "` is what ", op.name, " means");
  if (!facts.CalleeOf(graph.UndeclaredOp(*op.dialect->domain, op.name, {})))
    return absl::OkStatus();
  return Invalid("the model's function `", op.name,
                 "` would hide a new node of that name; `inline_functions` removes it");
}

absl::Status CheckFileHolds(const Graph& graph, const OpDef& op, std::span<const Datum> params) {
  const FileHooks* file = FileHooks::Of(graph);
  return file != nullptr ? file->CheckNewNode(op, params) : absl::OkStatus();
}

}  // namespace

absl::Status CheckAttributes(const Graph& graph, const OpDef& op, int version,
                             std::span<const ValueId> operands) {
  for (int i = 0; i < std::min<int>(op.num_operands, operands.size()); ++i) {
    if (operands[i] && op.args[i].StoredAsAttribute(version) &&
        graph.constant(operands[i]) == nullptr) {
      return Invalid(op.name, "'s `", op.args[i].name, "` must be a constant in opset ", version);
    }
  }
  return absl::OkStatus();
}

Datum Builder::Build(const Request& request) {
  NodeId node;
  absl::Status status = TryBuild(request, node);
  if (status.ok()) return Datum::Of(node);
  refusal_ = std::move(status);
  return Datum::UnknownBecause(std::string(refusal_.message()));
}

NodeId Builder::BuildWithoutActivation(NodeId base) {
  const OpDef& op = graph_.op(base);
  const Datum bare = Build({.base = base, .named = {{op.args[op.fused_arg].name, Datum()}}});
  return bare.is_unknown() ? NodeId() : bare.node();
}

absl::StatusOr<std::vector<ValueId>> Builder::Operands(const Request& request) {
  Draft draft(*request.op, graph_.VersionOf(*request.op->dialect, region_));
  GRAFT_TRY(Gather(request, draft));
  return std::vector<ValueId>(draft.operands.begin(), draft.operands.end());
}

absl::Status Builder::TryBuild(const Request& request, NodeId& node) {
  const OpDef& op = request.base ? graph_.op(request.base) : *request.op;
  if (!op.declared())
    return Invalid("the undeclared operator ", op.name, " cannot be applied again");
  // A graph whose operators go by domain cannot name one that has none.
  if (scope_ == kStorable && graph_.dialect().domain && !op.dialect->domain)
    return Invalid("a model of `", graph_.dialect().name, "` cannot hold ", op.QualifiedName());
  if (!facts_.budget().SpendItems(8 + request.operands.size()))
    return absl::ResourceExhaustedError(kOverBudget);
  Draft draft(op, graph_.VersionOf(*op.dialect, region_));
  if (!op.dialect->Declares(op, draft.version)) {
    return Invalid("there is no ", op.name, " in opset ", draft.version);
  }
  draft.is_for_model = scope_ == kStorable;
  GRAFT_TRY(Gather(request, draft));
  GRAFT_TRY(FitToVersion(request, draft));
  GRAFT_TRY(CheckArity(op, draft.version, draft.operands, draft.params, draft.num_outputs));
  GRAFT_TRY(CheckAttributes(graph_, op, draft.version, draft.operands));
  GRAFT_TRY(CheckFileHolds(graph_, op, draft.params));
  if (op.dialect != &graph_.dialect()) GRAFT_TRY(CheckNoFunctionHides(facts_, op, region_));

  node = Add(request, draft);
  GRAFT_TRY(facts_.CheckTypes(node));
  if (!op.requirements.empty() && !facts_.MeansAsDeclared(node))
    return WithCause(Cause::kUnmetRequirement,
                     Invalid("opset ", draft.version, " cannot express this ", op.name));
  if (draft.is_for_model && (graph_.has_quantization() || &op == op.dialect->quantizer))
    GRAFT_TRY(Quantize(node));
  const auto is_constant = [this](ValueId v) { return !v || graph_.constant(v) != nullptr; };
  if (std::ranges::all_of(graph_.operands(node), is_constant)) FoldIfSmall(node);
  return absl::OkStatus();
}

// Sets the draft's parameters and operands.
absl::Status Builder::Gather(const Request& request, Draft& draft) {
  const OpDef& op = *draft.op;
  if (request.base && graph_.node(request.base).has_subgraphs)
    return Invalid(op.name, " has subgraphs, so it cannot be applied again");
  if (request.operands.size() > op.num_operands && !op.is_variadic()) {
    return Invalid(op.name, " takes at most ", Plural(op.num_operands, "operand"), ", not ",
                   request.operands.size());
  }
  for (int i = 0, count = op.num_params(); i < count; ++i)
    draft.params.emplace_back(request.base ? graph_.params(request.base)[i] : Datum());

  bool has_only_values = !request.base;
  for (const auto& [name, datum] : request.named) {
    const int index = op.FindArg(name);
    if (index < 0) return Invalid(op.name, " has no `", name, '`');
    if (index < op.num_operands) {
      has_only_values = false;
    } else if (datum.Is(Kind::kInt) && op.args[index].kind == ArgKind::kInt) {
      draft.params[index - op.num_operands] = datum;
    } else {
      GRAFT_TRY(SetParam(op.args[index], datum, draft.params[index - op.num_operands]));
    }
  }
  for (const Datum& operand : request.operands)
    has_only_values &= static_cast<bool>(draft.operands.emplace_back(PlainValue(operand)));
  if (has_only_values) return absl::OkStatus();
  draft.operands.clear();
  GatherOperands(request, draft);
  return MakeOperands(request, draft);
}

absl::Status Builder::SetParam(const ArgDef& arg, const Datum& datum, Datum& param) const {
  const ValueId value = ValueIn(graph_, datum.Is(Kind::kNode) ? Output(datum.node(), 0) : datum);
  const Tensor* constant = value ? graph_.constant(value) : nullptr;
  GRAFT_ASSIGN(param, CoerceArg(arg, constant ? Datum::Of(*constant) : datum));
  if (datum.Is(Kind::kRegion)) return Invalid("a subgraph cannot be given to a new node");
  return absl::OkStatus();
}

void Builder::GatherOperands(const Request& request, Draft& draft) const {
  const OpDef& op = *draft.op;
  if (request.base) {
    const bool replaces_list = op.is_variadic() && request.has_all_operands;
    const uint32_t kept =
        replaces_list ? op.num_operands - 1 : graph_.node(request.base).num_operands;
    for (uint32_t i = 0; i < kept; ++i)
      draft.given.push_back(Datum::Of(graph_.operand(request.base, i)));
  }
  draft.given.resize(std::max(draft.given.size(), request.operands.size()));
  std::ranges::copy(request.operands, draft.given.begin());
  for (const auto& [name, datum] : request.named) {
    const int index = op.FindArg(name);
    if (index >= op.num_operands) continue;
    draft.given.resize(std::max<size_t>(draft.given.size(), index + 1));
    draft.given[index] = datum;
  }
}

absl::Status Builder::FitToVersion(const Request& request, Draft& draft) {
  const OpDef& op = *draft.op;
  draft.num_outputs = std::max(
      request.min_outputs,
      request.base ? static_cast<int>(graph_.node(request.base).num_outputs) : RequiredOutputs(op));
  if (op.output_count != nullptr) {
    const Datum count = facts_.Declared(draft.instance(), *op.output_count);
    if (count.Is(Kind::kInt) && count.as_int() > 0 && count.as_int() <= kMaxOutputs) {
      draft.num_outputs = static_cast<int>(count.as_int());
    } else if (!request.base && request.min_outputs == 0) {
      return Invalid("it is not known how many outputs this ", op.name, " has");
    }
  }
  for (const ArgDef& arg : op.args) {
    if (arg.nonempty || !arg.versions.Has(draft.version) || draft.version < arg.old_default_before)
      GRAFT_TRY(FitArgToVersion(request, draft, static_cast<int>(&arg - op.args.data())));
  }
  while (!draft.operands.empty() && !draft.operands.back()) draft.operands.pop_back();
  return absl::OkStatus();
}

absl::Status Builder::FitArgToVersion(const Request& request, Draft& draft, int index) {
  const OpDef& op = *draft.op;
  const ArgDef& arg = op.args[index];
  const bool is_operand = index < op.num_operands;
  if (is_operand && (index >= draft.operands.size() || !draft.operands[index]))
    return absl::OkStatus();
  Datum* param = is_operand ? nullptr : &draft.params[index - op.num_operands];
  const bool is_empty =
      is_operand ? !draft.given.empty() && IsEmptyList(draft.given[index]) : IsEmptyList(*param);
  if (arg.nonempty && is_empty && !IsEmptyList(facts_.Arg(draft.instance(), index)))
    return Invalid("an empty `", arg.name, "` would mean ", op.name, "'s default");
  if (!arg.versions.Has(draft.version) && facts_.HasDefault(draft.instance(), index)) {
    if (is_operand)
      draft.operands[index] = {};
    else
      *param = {};
  } else if (param != nullptr && param->is_none() && !request.base &&
             arg.DefaultIn(draft.version) != arg.default_value) {
    Instance newest = draft.instance();
    newest.version = arg.old_default_before;
    *param = arg.default_value != nullptr ? facts_.Declared(newest, *arg.default_value) : Datum();
    if (param->is_none() || param->is_unknown())
      return Invalid(op.name, " needs `", arg.name, "` in opset ", draft.version);
  }
  return absl::OkStatus();
}

NodeId Builder::Add(const Request& request, const Draft& draft) {
  const NodeId node =
      graph_.AddNode(region_, *draft.op, draft.operands, draft.params, draft.num_outputs);
  built_.resize(node.index - first_node_);
  Built& built = built_.emplace_back();
  built.base = request.base;
  if (!draft.literals.empty()) built.literals = draft.literals;
  uint32_t level = level_;
  for (const ValueId operand : draft.operands) {
    if (!operand || graph_.value(operand).region != region_ || !graph_.value(operand).producer)
      continue;
    level = std::max(level, graph_.node(graph_.value(operand).producer).level);
  }
  graph_.SetLevel(node, level);
  graph_.SetSource(node, request.base ? graph_.node(request.base).source : NodeId());
  if (request.base) InheritFromBase(request, node);
  return node;
}

void Builder::InheritFromBase(const Request& request, NodeId node) {
  if (IsNew(request.base)) {
    for (const Literal& literal : built_[request.base.index - first_node_].literals) {
      if (graph_.operand(node, literal.position) == graph_.operand(request.base, literal.position))
        built_.back().literals.push_back(literal);
    }
  }
  for (uint32_t i = request.min_outputs; i < graph_.node(node).num_outputs; ++i) {
    const bool had_it = i < graph_.node(request.base).num_outputs;
    if (had_it && graph_.value(graph_.output(request.base, i)).kind == ValueKind::kAbsent) {
      graph_.MarkAbsent(graph_.output(node, i));
    }
  }
}

absl::Status Builder::Quantize(NodeId node) { return QuantizationPlanner(*this).Begin(node); }

absl::Status Builder::StateQuantization(NodeId node, DType dtype,
                                        const Quantization& quantization) {
  const OpDef& op = graph_.op(node);
  if (quantization.scales.size() > 1)
    return Invalid("only a constant has a scale for each channel, unlike the result of ", op.name);
  Built& built = built_[node.index - first_node_];
  for (const ValueId output : graph_.outputs(node)) {
    const Type& own = facts_.TypeOf(output);
    if (built.is_stated && own.quantization && own.quantization != quantization)
      return Invalid("the rule says twice how the new ", op.name, " is quantized");
    if (&op != op.dialect->quantizer && own.dtype != DType::kUnknown && own.dtype != dtype)
      return Invalid("the new ", op.name, " gives ", DTypeName(own.dtype), ", not ",
                     DTypeName(dtype));
    graph_.SetDeclaredType(output, graph_.Intern({.dtype = dtype, .quantization = quantization}));
    facts_.Forget(output);
  }
  built.is_stated = true;
  return absl::OkStatus();
}

// The node's operands must all be constants.
void Builder::FoldIfSmall(NodeId node) {
  int64_t operand_bytes = 0;
  for (const ValueId operand : graph_.operands(node)) {
    if (operand) operand_bytes += graph_.constant(operand)->StoredBytes();
  }
  if (graph_.op(node).stays_unfolded) return;
  auto results = FoldNode(facts_, node, std::max(kAlwaysFoldedBytes, operand_bytes));
  if (!results.ok()) return;
  built_.back().first_folded = ValueId(graph_.value_limit());
  for (uint32_t i = 0; i < results->size(); ++i) {
    const ValueId constant = graph_.AddConstant(region_, std::move((*results)[i]));
    graph_.SetDeclaredType(constant, graph_.value(graph_.output(node, i)).declared_type);
  }
}

Datum Builder::Output(NodeId node, uint32_t i) const {
  if (i >= graph_.node(node).num_outputs ||
      graph_.value(graph_.output(node, i)).kind == ValueKind::kAbsent) {
    return Datum::Unknown("the node has no such output");
  }
  const ValueId first = IsNew(node) ? built_[node.index - first_node_].first_folded : ValueId();
  if (!first) return Datum::Of(graph_.output(node, i));
  const ValueId folded(first.index + i);
  return Datum::Of(*graph_.constant(folded), folded);
}

absl::InlinedVector<Datum, 2> Builder::Results(const Datum& datum) const {
  const auto is_value = [](const Datum& d) {
    return d.Is(Kind::kValue) || d.Is(Kind::kNode) || d.Is(Kind::kTensor);
  };
  if (!datum.Is(Kind::kList) || std::ranges::none_of(datum.list(), is_value)) return {datum};
  return {datum.list().begin(), datum.list().end()};
}

}  // namespace graft
