// Type and shape inference, from hooks and declarations.
#include "engine/facts.h"
#include "engine/meaning.h"
#include "engine/node_view.h"

namespace graft {
namespace {

using Kind = Datum::Kind;

bool InfersType(const OpDef& op) {
  return op.infers_shape() || !op.type_vars.empty() || op.result_dtype != nullptr || op.moves_data;
}

std::optional<Dims> AsDims(const Datum& datum) {
  if (!datum.Is(Kind::kList)) return std::nullopt;
  Dims dims;
  for (const Datum& item : datum.list()) {
    dims.push_back(item.Is(Kind::kInt) || item.Is(Kind::kDim) ? item.dim() : Dim());
  }
  return dims;
}

// A file's shapes may be out of date, so they count only where nothing else is known. For an
// operator whose shapes graft infers, only the rank does.
void Complete(Type& type, const Type& declared, bool infers_shape) {
  if (type.dtype == DType::kUnknown) type.dtype = declared.dtype;
  if (type.dtype == DType::kOther) type.opaque = declared.opaque;
  type.quantization = declared.quantization;
  if (type.has_rank() || !declared.has_rank()) return;
  type.shape = infers_shape ? Dims(declared.rank()) : declared.shape;
}

}  // namespace

TypeId Facts::TypeIdOf(ValueId value) {
  if (const TypeId cached = CachedType(value)) return cached;
  if (const NodeId node = graph_.value(value).producer;
      node && graph_.value(value).declared_type == TypeId(0) && !InfersType(graph_.op(node)) &&
      bound_.empty()) {
    return CacheTypeId(value, TypeId(0));
  }
  SettleUpstream(
      value, [this](ValueId v) { return static_cast<bool>(CachedType(v)); }, InfersType,
      [this](ValueId v) { SettleTypes(v); });
  return CachedType(value);
}

void Facts::CacheType(ValueId value, Type type) {
  constexpr uint64_t kAxes = 1 << 16;
  for (int axis = 0; type.has_rank() && axis < std::min<int>(type.rank(), kAxes); ++axis) {
    Dim& dim = (*type.shape)[axis];
    // Some exporters call every dynamic dimension "?", whatever its size.
    if (dim.is_unknown() || (dim.symbol() != nullptr && *dim.symbol() == "?")) {
      dim = Dim::Anonymous(salt_ + value.index * kAxes + axis);
    }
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
    const Type& declared = graph_.declared_type(value);
    Type type = declared;
    if (const Tensor* constant = ConstantOf(value)) {
      type = constant->type();
      type.quantization = declared.quantization;
    } else if (graph_.region(graph_.value(value).region).parent) {
      type.shape.reset();  // Loop bodies often declare only the first round's shapes.
    }
    return CacheType(value, std::move(type));
  }
  const OpDef& op = graph_.op(node);
  if (!InfersType(op)) return CacheType(value, graph_.declared_type(value));
  std::vector<Type> types;
  if (!InferTypes(node, types).ok()) types.assign(graph_.node(node).num_outputs, Type());
  for (uint32_t i = 0; i < types.size(); ++i) {
    const ValueId output = graph_.output(node, i);
    Complete(types[i], graph_.declared_type(output), op.infers_shape());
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
  GRAFT_TRY(InferElementTypes(node, types));
  const NodeView view(*this, node);
  const OpDef& op = view.op();
  if (!view.readable() || types.empty()) return absl::OkStatus();
  if (op.hooks != nullptr && op.hooks->infer) return op.hooks->infer(view, types);
  if (op.meaning != nullptr && op.result_shape == nullptr) {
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
  if (!InfersType(op)) return absl::OkStatus();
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
