// Turning compile-time values into constants, of the element type that their operator needs.
#include "engine/eval/builder.h"
#include "engine/eval/builder_draft.h"
#include "engine/ir/underflow.h"

namespace graft {
namespace {

using Kind = Datum::Kind;

bool IsScalar(ArgKind kind) {
  return kind == ArgKind::kInt || kind == ArgKind::kFloat || kind == ArgKind::kNumber ||
         kind == ArgKind::kBool;
}

// The element type of a constant that nothing else decides.
DType NaturalType(const Datum& datum) {
  if (datum.Is(Kind::kTensor)) return datum.natural_dtype();
  if (datum.Is(Kind::kBool)) return DType::kBool;
  if (datum.Is(Kind::kString)) return DType::kString;
  if (!datum.Is(Kind::kList)) return datum.Is(Kind::kFloat) ? DType::kF32 : DType::kI64;
  DType widest = DType::kUnknown;
  for (const Datum& item : datum.list()) widest = std::max(widest, NaturalType(item));
  return widest == DType::kUnknown ? DType::kI64 : widest;
}

}  // namespace

absl::StatusOr<ValueId> Builder::Materialize(const Datum& datum, DType dtype) {
  if (datum.Is(Kind::kNode)) return Materialize(Output(datum.node(), 0), dtype);
  if (datum.Is(Kind::kValue)) return datum.value();
  if (datum.is_unknown()) return Unsupported(datum.text());
  if (dtype == DType::kUnknown) dtype = NaturalType(datum);
  if (datum.Is(Kind::kTensor) && datum.value() && datum.tensor().dtype() == dtype)
    return datum.value();
  if (std::optional<Tensor> computed = datum.ComputedAs(dtype))
    return graph_.AddConstant(region_, *std::move(computed));
  GRAFT_ASSIGN(Tensor tensor, ToTensor(datum));
  if (tensor.dtype() != dtype &&
      !facts_.budget().Spend(PackedBytes(dtype, tensor.size()), tensor.size())) {
    return absl::ResourceExhaustedError(kOverBudget);
  }
  GRAFT_ASSIGN(Tensor stored, ConvertExactly(tensor, dtype));
  // A number that a rule spells, such as an epsilon, is just rounded, as are those of `means`.
  if (datum.Is(Kind::kTensor) && scope_ == kStorable) GRAFT_TRY(CheckUnderflow(tensor, stored));
  return graph_.AddConstant(region_, std::move(stored));
}

absl::StatusOr<DType> Builder::OperandType(const Request& request, const Draft& draft,
                                           int position) {
  const OpDef& op = *draft.op;
  const ArgDef& arg = *op.OperandAt(position);
  const Datum& datum = draft.given[position];
  if (arg.StoredAsAttribute(draft.version)) {
    return arg.kind == ArgKind::kInt || arg.kind == ArgKind::kInts ? DType::kI64 : DType::kF32;
  }
  const auto base_type = [&](int i) {
    const ValueId old = request.base ? graph_.operand(request.base, i) : ValueId();
    return old ? facts_.TypeOf(old).dtype : DType::kUnknown;
  };
  if (arg.type_var < 0) return base_type(position);
  const TypeVar& var = op.type_vars[arg.type_var];
  const DTypeSet allowed = var.In(draft.version);
  if (std::has_single_bit(allowed)) return static_cast<DType>(std::countr_zero(allowed));

  // The operands of the same type decide: first those that are values, then constants.
  DType of_base = DType::kUnknown;
  DType of_constants = DType::kUnknown;
  bool has_untyped_value = false;
  for (int i = 0; i < draft.given.size(); ++i) {
    const ArgDef& other = *op.OperandAt(i);
    if (other.type_var != arg.type_var || other.StoredAsAttribute(draft.version) ||
        (var.mixed && i != position))
      continue;
    const Datum& given = draft.given[i];
    if (given.Is(Kind::kValue)) {
      if (const DType dtype = facts_.TypeOf(given.value()).dtype; dtype != DType::kUnknown)
        return dtype;
      has_untyped_value = true;
    }
    if (given.Is(Kind::kTensor)) of_constants = std::max(of_constants, given.natural_dtype());
    of_base = std::max(of_base, base_type(i));
  }
  if (has_untyped_value && of_base == DType::kUnknown) {
    // Keeping a constant of the model as it is guesses nothing.
    if (datum.Is(Kind::kTensor) && datum.value() && !IsNew(datum.value()))
      return datum.tensor().dtype();
    return Unsupported("the element type of ", op.name, "'s `", arg.name, "` is not known");
  }
  const bool is_result_type = !op.results.empty() && op.results[0].type_var == arg.type_var;
  const bool follows_first = op.broadcasts && draft.given[0].Is(Kind::kValue);
  const bool narrow_index =
      !op.dialect->wide_indices && allowed == (DTypeBit(DType::kI32) | DTypeBit(DType::kI64));
  for (const DType choice :
       {has_untyped_value ? of_base : DType::kUnknown, of_constants, of_base,
        is_result_type ? request.result_dtype : DType::kUnknown,
        follows_first ? facts_.TypeOf(draft.given[0].value()).dtype : DType::kUnknown,
        narrow_index ? DType::kI32 : NaturalType(datum), DType::kF32, DType::kI64, DType::kI32}) {
    if ((allowed & DTypeBit(choice)) != 0) return choice;
  }
  return NaturalType(datum);
}

absl::Status Builder::MakeOperands(const Request& request, Draft& draft) {
  for (Datum& datum : draft.given) {
    if (datum.Is(Kind::kNode)) datum = Output(datum.node(), 0);
  }
  int last_var = -1;  // A variadic list's type is worked out once.
  DType dtype = DType::kUnknown;
  for (int i = 0; i < draft.given.size(); ++i) {
    const ArgDef& arg = *draft.op->OperandAt(i);
    Datum datum = draft.given[i];
    if (datum.is_none() || datum.Is(Kind::kValue)) {
      draft.operands.push_back(datum.is_none() ? ValueId() : datum.value());
      continue;
    }
    if (IsScalar(arg.kind) && !(datum.Is(Kind::kTensor) && datum.value())) {
      GRAFT_ASSIGN(datum, CoerceArg({.name = arg.name, .kind = ArgKind::kNumber}, datum));
      if (arg.vector) datum = Datum::Of(Datum::List{datum});
    }
    const bool same_list = arg.variadic && arg.type_var >= 0 && arg.type_var == last_var &&
                           !draft.op->type_vars[last_var].mixed;
    if (!same_list) {
      GRAFT_ASSIGN(dtype, OperandType(request, draft, i));
    }
    last_var = arg.variadic ? arg.type_var : -1;
    GRAFT_ASSIGN(draft.operands.emplace_back(), Materialize(datum, dtype));
  }
  return absl::OkStatus();
}

}  // namespace graft
