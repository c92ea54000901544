#include "engine/copier.h"

#include "engine/order.h"

namespace graft {

ValueId Copier::CopyOf(ValueId original) const {
  const auto copy = copies_.find(original);
  return copy != copies_.end() ? copy->second : original;
}

ValueId Copier::CopyConstant(ValueId constant, RegionId to) {
  const ValueId copy = to_.AddConstant(to, *from_.constant(constant));
  Describe(constant, copy);
  return copy;
}

NodeId Copier::CopyNode(NodeId node, RegionId to) {
  std::vector<Datum> params(from_.params(node).begin(), from_.params(node).end());
  for (Datum& param : params) {
    if (param.Is(Datum::Kind::kRegion)) param = Datum::Of(CopyRegion(param.region(), to));
  }
  const Node original = from_.node(node);
  const OpDef* op = original.op;
  if (!op->declared()) {  // Each graph owns those that it uses.
    op = &to_.UndeclaredOp(op->domain, op->name,
                           {op->args.begin() + op->num_operands, op->args.end()});
  }
  const NodeId copy = to_.AddNode(to, *op, OperandsFor(node), params, original.num_outputs);
  to_.SetName(copy, from_.name(node));
  if (within_one_graph()) to_.SetSource(copy, original.source);
  for (uint32_t i = 0; i < original.num_outputs; ++i)
    Describe(from_.output(node, i), to_.output(copy, i));
  return copy;
}

std::vector<ValueId> Copier::CopyContent(RegionId from, RegionId to, std::optional<uint32_t> rank) {
  for (const ValueId constant : from_.region(from).constants) {
    if (from_.is_used(constant)) CopyConstant(constant, to);
  }
  for (const NodeId node : OrderedNodes(from_, from))
    to_.SetRank(CopyNode(node, to), rank.value_or(from_.node(node).rank));
  return OperandsFor(from_.region(from).exit);
}

RegionId Copier::CopyRegion(RegionId from, RegionId parent) {
  const RegionId to = to_.AddRegion(parent);
  const Region& original = from_.region(from);
  Region& copy = to_.mutable_region(to);
  copy.name = original.name;
  copy.domain = original.domain;
  copy.versions = original.versions;
  copy.properties = original.properties;
  for (const ValueId input : original.inputs) {
    const Tensor* fallback = from_.input_default(input);
    Describe(input, to_.AddInput(to, "", from_.declared_type(input),
                                 fallback ? std::optional(*fallback) : std::nullopt));
  }
  to_.SetOutputs(to, original.ports, CopyContent(from, to, std::nullopt));
  return to;
}

void Copier::Describe(ValueId original, ValueId copy) {
  Map(original, copy);
  to_.SetName(copy, from_.name(original));
  if (from_.value(original).kind == ValueKind::kAbsent) to_.MarkAbsent(copy);
  if (with_types_ || from_.declared_type(original).quantization)
    to_.SetDeclaredType(copy, to_.Intern(from_.declared_type(original)));
}

std::vector<ValueId> Copier::OperandsFor(NodeId node) const {
  std::vector<ValueId> operands = from_.Operands(node);
  for (ValueId& operand : operands) operand = CopyOf(operand);
  return operands;
}

}  // namespace graft
