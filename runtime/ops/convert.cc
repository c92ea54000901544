// Operators that keep every element in its place, and at most change its type.

#include "runtime/ops/bounds.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/cast.h"

namespace graft::ops {
namespace {

absl::Status InferIdentity(const OpView& op, Types& types) {
  types[0] = op.type(0);
  KeepElements(op, types[0]);
  return absl::OkStatus();
}

DType CastTarget(const OpView& op) {
  return op.has(1) ? op.type(1).dtype : DTypeArg(op, "to", DType::kUnknown);
}

// Exporters write the bounds of a Range as floats, and cast them.
void CastElements(const Tensor& constant, Type& out) {
  const absl::StatusOr<Tensor> cast = Cast(constant, out.dtype);
  Dims elements;
  for (int64_t i = 0; cast.ok() && i < cast->size(); ++i) elements.emplace_back(cast->GetInt(i));
  SetElements(out, elements);
}

absl::Status InferCast(const OpView& op, Type& out) {
  out.dtype = CastTarget(op);
  out.shape = op.type(0).shape;
  if (op.constant(0) != nullptr && Tracked(out)) {
    CastElements(*op.constant(0), out);
  } else if (out.dtype != DType::kBool) {
    KeepElements(op, out);
  } else if (Tracked(op.type(0))) {
    Dims elements = *ListOf(op, 0);
    for (Dim& x : elements) x = x.Is(0) ? Dim(0) : ProvablyUnequal(x, 0) ? Dim(1) : Dim();
    SetElements(out, elements);
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> CastKernel(const OpView& op, const Result& result) {
  return Cast(In(op, 0), result.dtype);
}

Range CastBounds(const OpView& op) {
  const DType from = op.type(0).dtype;
  const DType to = CastTarget(op);
  // A range ignores NaN, which may become any integer.
  if (!IsNumeric(from) || (IsFloat(from) && !IsFloat(to))) return {};
  return Stored(op.range(0), to);
}

absl::Status InferBitCast(const OpView& op, Type& out) {
  out.dtype = CastTarget(op);
  const DType from = op.type(0).dtype;
  if (from != DType::kUnknown && BitWidth(from) != BitWidth(out.dtype)) {
    return Invalid(DTypeName(from), " and ", DTypeName(out.dtype), " differ in width");
  }
  return InferSameShape(op, out);
}

absl::Status InferDropout(const OpView& op, Types& types) {
  SetShape(types, 0, op.type(0).shape);
  SetShape(types, 1, op.type(0).shape);
  // Before opset 10 the specification gives the mask the data's type.
  if (types.size() > 1) types[1].dtype = op.version() < 10 ? op.type(0).dtype : DType::kBool;
  return absl::OkStatus();
}

bool IsInference(const OpView& op) { return !op.has(2) || ScalarOf(op, 2).Is(0); }

absl::StatusOr<Tensors> Dropout(const OpView& op, std::span<const Type> types) {
  if (!IsInference(op)) return Unsupported("Dropout is random in training");
  if (types.size() == 1) return Tensors{In(op, 0)};
  if (op.version() < 12) return Disputed("the mask of Dropout before opset 12");
  Tensor mask = Tensor::Zeros(DType::kBool, In(op, 0).shape());
  for (int64_t i = 0; i < mask.size(); ++i) mask.SetInt(i, 1);
  return Tensors{In(op, 0), mask};
}

}  // namespace

void DefineConvert(Registry& registry) {
  DefineGeneral(registry, "Identity", InferIdentity,
                [](const OpView& op, std::span<const Type>) { return Tensors{In(op, 0)}; });
  Define(registry, "Cast", InferCast, CastKernel, CastBounds);
  Define(registry, "CastLike", InferCast, CastKernel, CastBounds);
  Define(registry, "BitCast", InferBitCast);
  DefineGeneral(registry, "Dropout", InferDropout, Dropout,
                [](const OpView& op) { return IsInference(op) ? op.range(0) : Range(); });
}

}  // namespace graft::ops
