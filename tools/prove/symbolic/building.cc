// New nodes and constants. The engine's builder makes them from witnesses, and decides their types.
#include "engine/ir/equality.h"
#include "tools/prove/symbolic/expressions.h"
#include "tools/prove/symbolic/operators.h"
#include "tools/prove/symbolic/step.h"

namespace graft::prove {

using Kind = Datum::Kind;

// Gives a constant that the builder has just made of `datum` the elements of that.
absl::Status Expressions::Attach(ValueId constant, const Datum& datum) {
  const Tensor* stored = constant ? scene_.graph().constant(constant) : nullptr;
  const Datum source = datum.Is(Kind::kNode) ? scene_.builder().Output(datum.node(), 0) : datum;
  if (stored == nullptr || ValueIn(scene_.graph(), source) == constant) return absl::OkStatus();
  const DType dtype = stored->dtype();
  if (!IsFloat(dtype) && !HasUnknowns(datum)) return absl::OkStatus();
  GRAFT_ASSIGN(const ArrayRef given, ArrayIn(datum));
  if (given->size() != stored->size()) return Unsupported("a constant changes its size");
  Array array = {dtype, stored->shape()};
  for (Element element : given->elements) {
    element = dtype == DType::kBool ? AsTruth(element) : AsNumber(element);
    if (IsInteger(dtype)) {
      // The builder refuses what overflows its type or loses a fraction.
      const auto [low, high] = LimitsOf(dtype);
      const Element fits =
          Equal(Floor(element), element) & (!(element < low)) & (element < high + 1);
      path_.Assume(terms_.And(fits.value, fits.defined));
    }
    array.elements.push_back(element);
  }
  scene_.Set(constant, Share(std::move(array)));
  return absl::OkStatus();
}

std::vector<Datum> Expressions::Results(const Datum& datum) {
  if (!datum.Is(Kind::kList) ||
      std::ranges::none_of(datum.list(), [this](const Datum& d) { return IsTensor(d); }))
    return {datum};
  return datum.list();
}

absl::StatusOr<ValueId> Expressions::Materialize(const Datum& datum, DType dtype) {
  if (stance_.any_size && datum.Is(Kind::kList)) return absl::UnknownError("it gives a list");
  if (const std::string* reason = Unforeseeable(datum)) return absl::UnknownError(*reason);
  GRAFT_ASSIGN(const ValueId value, scene_.builder().Materialize(Witness(datum), dtype));
  if (const absl::Status status = Attach(value, datum); !status.ok())
    return absl::UnknownError(status.message());
  return value;
}

Datum Expressions::Build(const Builder::Request& request) {
  const OpDef& op = request.base ? scene_.graph().op(request.base) : *request.op;
  Builder::Request plain = request;
  std::vector<std::pair<int, Datum>> operands;
  for (Datum& operand : plain.operands) {
    operands.emplace_back(operands.size(), operand);
    operand = Witness(operand);
  }
  for (auto& [name, datum] : plain.named) {
    const int index = op.FindArg(name);
    if (index < 0) continue;
    if (index < op.num_operands) {
      operands.emplace_back(index, datum);
      datum = Witness(datum);
    } else if (HasUnknowns(datum)) {
      const absl::StatusOr<ArrayRef> array = ArrayIn(datum);
      if (!array.ok()) return CannotForesee(std::string(array.status().message()));
      if (op.args[index].kind != ArgKind::kFloat || (*array)->size() != 1)
        return CannotForesee(Cat("the `", name, "` of a new ", op.name, " depends on data"));
      datum = context_.NewTag(*array);
    } else if (op.args[index].kind == ArgKind::kInt || op.args[index].kind == ArgKind::kInts) {
      AddMagnitudes(datum, curiosity_.placed);
    } else if (datum.Is(Kind::kFloat)) {
      context_.AddExact(datum.as_double(), DType::kF32);
    }
  }
  for (const auto& [position, datum] : operands) {
    if (const std::string* reason = Unforeseeable(datum)) return CannotForesee(*reason);
    if (op.OperandAt(position) == nullptr || !IsStructural(op, position)) {
      if (stance_.any_size && datum.Is(Kind::kList)) return CannotForesee("it gives a list");
      continue;
    }
    AddMagnitudes(datum, curiosity_.placed);
    if (HasUnknowns(datum)) {
      return CannotForesee(
          Cat("the `", op.OperandAt(position)->name, "` of a new ", op.name, " depends on data"));
    }
  }
  Datum built = scene_.builder().Build(plain);
  if (built.is_unknown()) {
    curiosity_.about_sizes = true;
    return built;
  }
  for (const auto& [position, datum] : operands) {
    const absl::Status status = Attach(scene_.graph().operand(built.node(), position), datum);
    if (!status.ok()) return CannotForesee(std::string(status.message()));
  }
  scene_.NoteFolding(built.node());
  return built;
}

Datum Expressions::NewNode(const NewNodeExpr& node, const OpDef* op, const Datum& base,
                           Frame& frame, DType dtype) {
  Builder::Request request = {.op = op, .min_outputs = node.min_outputs, .result_dtype = dtype};
  Datum::List operands;
  if (Datum failure = AppendAll(node.operands, frame, operands); !failure.is_none()) return failure;
  request.operands.assign(operands.begin(), operands.end());
  request.has_all_operands = std::ranges::any_of(node.operands, &ListItem::spread);
  for (const auto& [name, value] : node.named)
    operands.push_back(request.named.emplace_back(name, Evaluate(*value, frame)).second);
  if (std::ranges::any_of(operands, &Datum::is_unknown))
    return Datum::Unknown("an operand is not known");
  if (op != nullptr) return Build(request);
  if (const std::string* reason = Unforeseeable(base)) return CannotForesee(*reason);

  // A chain is rebuilt innermost first, each link on the one before.
  const bool is_chain = base.Is(Kind::kList);
  if (request.operands.empty() && is_chain) return Datum::Unknown("a chain needs an operand");
  Datum result = request.operands.empty() ? Datum() : request.operands[0];
  for (const Datum& link : is_chain ? std::span(base.list()) : std::span(&base, 1)) {
    if (!link.Is(Kind::kNode)) return Datum::Unknown("only a node can be applied again");
    if (!request.operands.empty()) request.operands[0] = result;
    request.base = link.node();
    result = Build(request);
    if (!result.Is(Kind::kNode)) break;
  }
  return result;
}

}  // namespace graft::prove
