// Type and shape inference, from hooks and declarations.
#include "engine/analysis/inference.h"
#include "engine/analysis/meaning.h"
#include "engine/analysis/node_view.h"

namespace graft {
namespace {

using Kind = Datum::Kind;

std::optional<Dims> AsDims(const Datum& datum) {
  if (!datum.Is(Kind::kList)) return std::nullopt;
  Dims dims;
  for (const Datum& item : datum.list()) {
    dims.push_back(item.Is(Kind::kInt) || item.Is(Kind::kDim) ? item.dim() : Dim());
  }
  return dims;
}

absl::Status InferElementTypes(Facts& facts, const Instance& instance, std::vector<Type>& types) {
  const OpDef& op = *instance.op;
  absl::InlinedVector<DType, 4> bound(op.type_vars.size(), DType::kUnknown);
  for (int i = 0; i < instance.operands.size(); ++i) {
    const ArgDef& arg = *op.OperandAt(i);
    if (!instance.operands[i] || arg.type_var < 0 || arg.StoredAsAttribute(instance.version))
      continue;
    const DType dtype = facts.TypeOf(instance.operands[i]).dtype;
    if (dtype == DType::kUnknown) continue;
    const TypeVar& var = op.type_vars[arg.type_var];
    if ((var.In(instance.version) & DTypeBit(dtype)) == 0) {
      return Invalid(op.name, "'s `", arg.name, "` cannot be ", DTypeName(dtype), " in opset ",
                     instance.version);
    }
    if (var.mixed) continue;
    const DType other = std::exchange(bound[arg.type_var], dtype);
    if (other != DType::kUnknown && other != dtype) {
      return Invalid(op.name, "'s operands are ", DTypeName(other), " and ", DTypeName(dtype));
    }
  }
  for (int i = 0; i < types.size(); ++i) {
    const int var = op.ResultAt(i)->type_var;
    if (var >= 0) {
      const DTypeSet allowed = op.type_vars[var].In(instance.version);
      types[i].dtype =
          std::has_single_bit(allowed) ? static_cast<DType>(std::countr_zero(allowed)) : bound[var];
    } else if (op.moves_data && !instance.operands.empty() && instance.operands[0]) {
      types[i].dtype = facts.TypeOf(instance.operands[0]).dtype;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status InferTypes(Facts& facts, NodeId node, std::vector<Type>& types) {
  types.assign(facts.graph().node(node).num_outputs, Type());
  const NodeView view(facts, node);
  const OpDef& op = view.op();
  const bool is_call = static_cast<bool>(facts.CalleeOf(op));
  if (!is_call) GRAFT_TRY(InferElementTypes(facts, view.instance(), types));
  if (!(is_call || view.readable()) || types.empty()) return absl::OkStatus();
  // The bodies of functions hold many calls of which nothing is known, and expanding those is idle.
  const auto has_rank = [&facts](ValueId value) { return value && facts.TypeOf(value).has_rank(); };
  if (is_call && view.num_operands() > 0 &&
      std::ranges::none_of(view.instance().operands, has_rank))
    return absl::OkStatus();
  if (op.hooks != nullptr && op.hooks->infer) return op.hooks->infer(view, types);
  if (is_call || (op.meaning != nullptr && op.result_shape == nullptr)) {
    Meaning meaning(facts, node);
    if (absl::IsInvalidArgument(meaning.status())) return meaning.status();
    for (size_t i = 0; meaning.status().ok() && i < types.size(); ++i) {
      const DType dtype = types[i].dtype;
      types[i] = meaning.facts().TypeOf(meaning.results()[i]);
      if (dtype != DType::kUnknown) types[i].dtype = dtype;
    }
  }
  if (op.result_shape != nullptr)
    types[0].shape = AsDims(facts.Declared(view.instance(), *op.result_shape));
  if (op.result_dtype != nullptr) {
    const Datum dtype = facts.Declared(view.instance(), *op.result_dtype);
    if (dtype.Is(Kind::kDType)) types[0].dtype = dtype.dtype();
  }
  return absl::OkStatus();
}

absl::Status Facts::CheckTypes(NodeId node) {
  const OpDef& op = graph_.op(node);
  if (!op.declared() || !InfersType(*this, op)) return absl::OkStatus();
  std::vector<Type> types;
  absl::Status status = InferTypes(*this, node, types);
  if (absl::IsInvalidArgument(status)) return status;
  const int version = graph_.VersionOf(*op.dialect, graph_.node(node).region);
  for (int i = 0; i < types.size(); ++i) {
    const int var = op.ResultAt(i)->type_var;
    if (var < 0 || types[i].dtype == DType::kUnknown) continue;
    if ((op.type_vars[var].In(version) & DTypeBit(types[i].dtype)) == 0) {
      return Invalid(op.name, " cannot give ", DTypeName(types[i].dtype), " in opset ", version);
    }
  }
  return absl::OkStatus();
}

}  // namespace graft
