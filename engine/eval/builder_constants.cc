// Turning compile-time values into constants, of the element type that their operator needs.
#include "engine/eval/builder.h"
#include "engine/eval/builder_draft.h"
#include "engine/eval/quantization_planner.h"
#include "engine/eval/real_numbers.h"
#include "engine/ir/recipe.h"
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

absl::StatusOr<Tensor> RealNumbersFor(const OpDef& op, const ArgDef& arg, const Datum& datum) {
  // A pattern that names such an operand gets its stored integer.
  if (IsScalar(arg.kind) && datum.Is(Kind::kInt)) {
    return Invalid(op.name, "'s `", arg.name, "` could be a stored integer; write `",
                   datum.as_int(), ".0` for the real number, or pass on the constant itself");
  }
  std::optional<Tensor> reals = RealNumbersOf(datum);
  if (!reals) return NothingSaysHowToStore(op, arg);
  return *std::move(reals);
}

// Returns an operand that is quantized, or will be, and that has the type variable `type_var`. With
// no variable, any such operand will do.
ValueId QuantizedOperand(const QuantizationPlanner& planner, const OpDef& op,
                         std::span<const ValueId> operands, std::optional<int> type_var) {
  for (int i = 0; i < std::ssize(operands); ++i) {
    const bool is_alike = !type_var || (*type_var >= 0 && op.OperandAt(i)->type_var == *type_var);
    if (is_alike && planner.IsQuantized(operands[i])) return operands[i];
  }
  return {};
}

}  // namespace

absl::StatusOr<ValueId> Builder::Materialize(const Datum& datum, DType dtype) {
  if (datum.Is(Kind::kNode)) return Materialize(Output(datum.node(), 0), dtype);
  if (datum.Is(Kind::kValue)) return datum.value();
  if (datum.is_unknown()) return Unsupported(datum.text());
  if (dtype == DType::kUnknown) dtype = NaturalType(datum);
  if (datum.Is(Kind::kTensor) && datum.value() && datum.tensor().dtype() == dtype)
    return datum.value();
  if (const Quantization* quantization = datum.quantization()) {
    Type type = datum.tensor().type();
    type.quantization = *quantization;
    const ValueId constant = graph_.AddConstant(region_, datum.tensor());
    graph_.SetDeclaredType(constant, graph_.Intern(type));
    return constant;
  }
  GRAFT_ASSIGN(Tensor tensor, ToTensor(datum));
  // Arithmetic that was put off has been paid for, with its rounding to F32.
  if (tensor.dtype() != dtype && !(tensor.is_deferred() && dtype == DType::kF32) &&
      !facts_.budget().Spend(PackedBytes(dtype, tensor.size()), tensor.size())) {
    return absl::ResourceExhaustedError(kOverBudget);
  }
  GRAFT_ASSIGN(const Tensor stored, ConvertExactly(tensor, dtype));
  // A number that a rule spells, such as an epsilon, is just rounded, as are those of `means`.
  if (datum.Is(Kind::kTensor) && scope_ == kStorable) GRAFT_TRY(CheckUnderflow(tensor, stored));
  return graph_.AddConstant(region_, ForKeeping(stored));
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
  // Values and quantized constants come first, since they tell what the numbers beside them mean.
  draft.operands.resize(draft.given.size());
  for (int i = 0; i < draft.given.size(); ++i) {
    const Datum& datum = draft.given[i];
    if (datum.Is(Kind::kValue) ||
        (datum.Is(Kind::kTensor) && QuantizationOf(graph_, datum.value()) != nullptr)) {
      draft.operands[i] = datum.value();
    } else if (datum.quantization() != nullptr) {
      GRAFT_ASSIGN(draft.operands[i], Materialize(datum, DType::kUnknown));
    }
  }
  const QuantizationPlanner planner(*this);
  const bool is_quantized = draft.is_for_model && graph_.has_quantization() &&
                            QuantizedOperand(planner, *draft.op, draft.operands, std::nullopt);

  int last_var = -1;  // A variadic list's type is worked out once.
  DType dtype = DType::kUnknown;
  for (int i = 0; i < draft.given.size(); ++i) {
    const ArgDef& arg = *draft.op->OperandAt(i);
    Datum datum = draft.given[i];
    if (datum.is_none() || draft.operands[i]) continue;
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
    if (is_quantized) {
      const ValueId neighbour = QuantizedOperand(planner, *draft.op, draft.operands, arg.type_var);
      const DType storage = neighbour ? dtype : DemandOn(facts_, draft.instance(), i).dtype;
      const bool is_models_own = datum.Is(Kind::kTensor) && datum.value() && !IsNew(datum.value());
      if (storage != DType::kUnknown && !(is_models_own && !IsFloat(datum.natural_dtype()))) {
        GRAFT_ASSIGN(const Tensor reals, RealNumbersFor(*draft.op, arg, datum));
        GRAFT_ASSIGN(datum, StoreRealNumbers(reals, storage, QuantizationOf(graph_, neighbour)));
        draft.literals.push_back({static_cast<uint32_t>(i), reals});
      }
    }
    GRAFT_ASSIGN(draft.operands[i], Materialize(datum, dtype));
  }
  return absl::OkStatus();
}

}  // namespace graft
