// Type and shape inference, from hooks and declarations.
#include "engine/analysis/facts.h"
#include "engine/analysis/node_view.h"
#include "engine/eval/meaning.h"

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

// Fills in from `claimed` what inference has left open.
void Complete(Type& type, const Type& claimed) {
  if (type.dtype == DType::kUnknown) type.dtype = claimed.dtype;
  if (type.dtype == DType::kOther) type.opaque = claimed.opaque;
  type.quantization = claimed.quantization;
  if (!type.has_rank()) type.shape = claimed.shape;
  if (!claimed.has_rank() || claimed.rank() != type.rank()) return;
  for (int axis = 0; axis < type.rank(); ++axis) {
    if ((*type.shape)[axis].is_unknown()) (*type.shape)[axis] = (*claimed.shape)[axis];
  }
}

}  // namespace

bool Facts::InfersType(const OpDef& op) {
  return op.infers_shape() || !op.type_vars.empty() || op.result_dtype != nullptr ||
         op.moves_data || CalleeOf(op);
}

TypeId Facts::TypeIdOf(ValueId value) {
  if (const TypeId cached = CachedType(value)) return cached;
  if (const NodeId node = graph_.value(value).producer;
      node && graph_.value(value).declared_type == TypeId(0) && !InfersType(graph_.op(node)) &&
      bound_.empty()) {
    return CacheTypeId(value, TypeId(0));
  }
  SettleUpstream(
      value, [this](ValueId v) { return static_cast<bool>(CachedType(v)); },
      [this](const OpDef& op) { return InfersType(op); }, [this](ValueId v) { SettleTypes(v); });
  return CachedType(value);
}

void Facts::CacheType(ValueId value, Type type) {
  constexpr uint64_t kAxes = 1 << 16;
  for (int axis = 0; type.has_rank() && axis < std::min<int>(type.rank(), kAxes); ++axis) {
    Dim& dim = (*type.shape)[axis];
    if (dim.is_unknown()) dim = Dim::Anonymous(salt_ + value.index * kAxes + axis);
  }
  CacheTypeId(value, graph_.Intern(type));
}

TypeId Facts::CacheTypeId(ValueId value, TypeId type) {
  if (types_.empty()) types_.reserve(graph_.value_limit() * 3 / 2);
  if (types_.size() <= value.index) types_.resize(graph_.value_limit() + 16);
  return types_[value.index] = type;
}

void Facts::SettleTypes(ValueId value) {
  const NodeId node = graph_.value(value).producer;
  if (!node || bound_.contains(value)) {
    const Tensor* constant = ConstantOf(value);
    Type type = constant != nullptr ? constant->type() : Claimed(value);
    type.quantization = graph_.declared_type(value).quantization;
    return CacheType(value, std::move(type));
  }
  if (!InfersType(graph_.op(node))) return CacheType(value, Claimed(value));
  std::vector<Type> types;
  if (!InferTypes(node, types).ok()) types.assign(graph_.node(node).num_outputs, Type());
  for (uint32_t i = 0; i < types.size(); ++i) {
    const ValueId output = graph_.output(node, i);
    Complete(types[i], Claimed(output));
    if (!bound_.contains(output)) CacheType(output, std::move(types[i]));
  }
}

absl::Status Facts::InferElementTypes(NodeId node, std::vector<Type>& types) {
  const NodeInstance instance(graph_, node);
  const OpDef& op = *instance.op;
  absl::InlinedVector<DType, 4> bound(op.type_vars.size(), DType::kUnknown);
  for (int i = 0; i < instance.operands.size(); ++i) {
    const ArgDef& arg = *op.OperandAt(i);
    if (!instance.operands[i] || arg.type_var < 0 || arg.StoredAsAttribute(instance.version))
      continue;
    const DType dtype = TypeOf(instance.operands[i]).dtype;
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
    } else if (op.moves_data && graph_.operand(node, 0)) {
      types[i].dtype = TypeOf(graph_.operand(node, 0)).dtype;
    }
  }
  return absl::OkStatus();
}

absl::Status Facts::InferTypes(NodeId node, std::vector<Type>& types) {
  types.assign(graph_.node(node).num_outputs, Type());
  const NodeView view(*this, node);
  const OpDef& op = view.op();
  const bool is_call = static_cast<bool>(CalleeOf(op));
  if (!is_call) GRAFT_TRY(InferElementTypes(node, types));
  if (!(is_call || view.readable()) || types.empty()) return absl::OkStatus();
  // The bodies of functions hold many calls of which nothing is known, and expanding those is idle.
  const auto has_rank = [this](ValueId value) { return value && TypeOf(value).has_rank(); };
  if (is_call && view.num_operands() > 0 &&
      std::ranges::none_of(view.instance().operands, has_rank))
    return absl::OkStatus();
  if (op.hooks != nullptr && op.hooks->infer) return op.hooks->infer(view, types);
  if (is_call || (op.meaning != nullptr && op.result_shape == nullptr)) {
    Meaning meaning(*this, node);
    if (absl::IsInvalidArgument(meaning.status())) return meaning.status();
    for (size_t i = 0; meaning.status().ok() && i < types.size(); ++i) {
      const DType dtype = types[i].dtype;
      types[i] = meaning.facts().TypeOf(meaning.results()[i]);
      if (dtype != DType::kUnknown) types[i].dtype = dtype;
    }
  }
  if (op.result_shape != nullptr)
    types[0].shape = AsDims(Declared(view.instance(), *op.result_shape));
  if (op.result_dtype != nullptr) {
    const Datum dtype = Declared(view.instance(), *op.result_dtype);
    if (dtype.Is(Kind::kDType)) types[0].dtype = dtype.dtype();
  }
  return absl::OkStatus();
}

absl::Status Facts::CheckTypes(NodeId node) {
  const OpDef& op = graph_.op(node);
  if (!op.declared() || !InfersType(op)) return absl::OkStatus();
  std::vector<Type> types;
  absl::Status status = InferTypes(node, types);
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
