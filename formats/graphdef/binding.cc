#include "formats/graphdef/binding.h"

#include <algorithm>
#include <bit>

#include "formats/graphdef/source.h"

namespace graft::graphdef {
namespace {

using Kind = Datum::Kind;

// A file does not say which operators have no result. Any other is taken to have one.
constexpr std::string_view kWithoutResult[] = {"NoOp",
                                               "Assert",
                                               "AssignVariableOp",
                                               "PrintV2",
                                               "SaveV2",
                                               "InitializeTableV2",
                                               "LookupTableImportV2"};

bool MoveAxis(const Graph& graph, BoundNodeDef& binding) {
  const Tensor* axis = binding.operands.empty() ? nullptr : graph.constant(binding.operands.back());
  if (axis == nullptr || axis->rank() != 0 || !IsSigned(axis->dtype())) return false;
  binding.params[0] = Datum::Int(axis->GetInt(0));
  binding.trailing_axis = binding.operands.back();
  binding.operands.pop_back();
  return true;
}

// Whether the declaration has a place for the attribute.
bool BindAttribute(std::string_view name, std::string_view value, BoundNodeDef& binding) {
  const OpDef& op = *binding.op;
  // These are notes for TensorFlow's own tools, except the one that picks another kernel.
  if (name.starts_with('_')) return name != "_kernel";
  if (HasTrailingAxis(op) && name == kTrailingAxisType) return true;
  const Datum datum = DecodeAttribute(value);
  if (op.is_variadic() && name == kOperandCount)
    return datum == Datum::Int(std::ssize(binding.operands) - (op.num_operands - 1));
  if (const auto var = std::ranges::find(op.type_vars, name, &TypeVar::name);
      var != op.type_vars.end()) {
    if (!datum.Is(Kind::kDType)) return false;
    binding.dtypes[var - op.type_vars.begin()] = datum.dtype();
    return (var->In(op.dialect->DefaultVersion()) & DTypeBit(datum.dtype())) != 0;
  }
  const int index = op.FindArg(name);
  if (index < op.num_operands || datum.Is(Kind::kOpaque)) return false;
  Datum& param = binding.params[index - op.num_operands];
  if (!param.is_none()) return false;
  param = CoerceArg(op.args[index], datum).value_or(Datum());
  return !param.is_none();
}

bool CountOutputs(const FileNode& node, BoundNodeDef& binding) {
  const OpDef& op = *binding.op;
  binding.num_outputs = std::max<int64_t>(
      node.outputs_used, std::ranges::count(op.results, false, &ResultDef::optional));
  if (const int index = ResultCountParam(op); index >= 0) {
    const Datum& count = binding.params[index];
    if (!count.Is(Kind::kInt) || count.as_int() < binding.num_outputs) return false;
    binding.num_outputs = count.as_int();
  }
  // The caller may fetch any result of an output node, and only one could be put in its place.
  const bool has_several = op.results.size() > 1 || binding.num_outputs > 1;
  return binding.num_outputs <= INT32_MAX && (node.outputs_used > 0 || !has_several);
}

}  // namespace

std::optional<BoundNodeDef> BindDeclared(const Graph& graph, const FileNode& node,
                                         const std::vector<ValueId>& operands) {
  const int version = graph.dialect().DefaultVersion();
  const OpDef* op = node.pinned ? nullptr : graph.dialect().FindOp(node.op, version);
  if (op == nullptr) return std::nullopt;
  BoundNodeDef binding = {op, operands, std::vector<Datum>(op->num_params())};
  for (const TypeVar& var : op->type_vars) {
    const DTypeSet allowed = var.In(version);
    binding.dtypes.push_back(std::has_single_bit(allowed)
                                 ? static_cast<DType>(std::countr_zero(allowed))
                                 : DType::kUnknown);
  }
  if (HasTrailingAxis(*op) && (op->num_params() != 1 || !MoveAxis(graph, binding)))
    return std::nullopt;
  for (const auto& [name, value] : AttributesOf(node.bytes)) {
    if (!BindAttribute(name, value, binding)) return std::nullopt;
  }
  if (!CountOutputs(node, binding)) return std::nullopt;
  const absl::Status arity = CheckArity(*op, version, binding.operands, binding.params,
                                        static_cast<int>(binding.num_outputs));
  return arity.ok() ? std::optional(std::move(binding)) : std::nullopt;
}

BoundNodeDef BindUndeclared(Graph& graph, const FileNode& node, std::vector<ValueId> operands) {
  std::vector<ArgDef> args;
  std::vector<Datum> params;
  const auto add = [&](std::string_view name, Datum datum) {
    args.push_back({.name = std::string(name), .kind = ArgKindOf(datum)});
    params.push_back(std::move(datum));
  };
  for (const auto& [name, value] : AttributesOf(node.bytes)) {
    // `_class` names other nodes, and only a node's bytes are kept up to date with those.
    if (!name.starts_with('^') && name != "_class") add(name, DecodeAttribute(value));
  }
  if (node.num_controls > 0) add(kControlsParam, Datum::Int(node.num_controls));
  Datum::List loop;
  for (const Edge& edge : node.inputs) {
    if (edge.closes_loop) loop.push_back(Datum::String(std::string(edge.reference.node)));
  }
  if (!loop.empty()) add(kLoopParam, Datum::Of(std::move(loop)));
  const uint32_t least = std::ranges::count(kWithoutResult, node.op) > 0 ? 0 : 1;
  return {&graph.UndeclaredOp("", node.op, std::move(args)), std::move(operands), std::move(params),
          std::max(node.outputs_used, least)};
}

}  // namespace graft::graphdef
