#include "engine/ir/copier.h"

#include "engine/ir/order.h"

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

ResolvedNode Copier::ContentOf(NodeId node) const {
  if (resolutions_ != nullptr && resolutions_->contains(node)) return resolutions_->at(node);
  ResolvedNode content = {.op = &from_.op(node)};
  for (const ValueId value : from_.operands(node)) content.operands.push_back({value});
  content.params.assign(from_.params(node).begin(), from_.params(node).end());
  return content;
}

template <typename Id>
void Copier::CopyName(Id original, Id copy) {
  if (within_one_graph())
    to_.CopyName(original, copy);
  else
    to_.SetName(copy, from_.name(original));
}

NodeId Copier::CopyNode(NodeId node, ResolvedNode content, RegionId to) {
  std::vector<ValueId> operands;
  for (const auto& [value, constant] : content.operands)
    operands.push_back(constant ? to_.AddConstant(to, *constant) : CopyOf(value));
  for (Datum& param : content.params) {
    if (param.Is(Datum::Kind::kRegion)) param = Datum::Of(CopyRegion(param.region(), to));
  }
  const Node original = from_.node(node);
  const OpDef* op = content.op;
  if (!op->declared() && !within_one_graph()) {  // Each graph owns those that it uses.
    op = &to_.UndeclaredOp(op->domain, op->name,
                           {op->args.begin() + op->num_operands, op->args.end()});
  }
  const NodeId copy = to_.AddNode(to, *op, operands, content.params, original.num_outputs);
  CopyName(node, copy);
  if (within_one_graph()) to_.SetSource(copy, original.source);
  for (uint32_t i = 0; i < original.num_outputs; ++i)
    Describe(from_.output(node, i), to_.output(copy, i));
  return copy;
}

std::vector<ValueId> Copier::CopyContent(RegionId from, RegionId to,
                                         std::optional<uint32_t> level) {
  for (const ValueId constant : from_.region(from).constants) {
    if (from_.is_used(constant)) CopyConstant(constant, to);
  }
  for (const NodeId node : OrderedNodes(from_, from)) {
    ResolvedNode content = ContentOf(node);
    if (content.constant) {
      Describe(from_.output(node, 0), to_.AddConstant(to, *content.constant));
    } else {
      const NodeId copy = CopyNode(node, std::move(content), to);
      to_.SetLevel(copy, level.value_or(from_.node(node).level));
    }
  }
  std::vector<ValueId> outputs = from_.Outputs(from);
  for (ValueId& output : outputs) output = CopyOf(output);
  return outputs;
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
  CopyName(original, copy);
  if (from_.value(original).kind == ValueKind::kAbsent) to_.MarkAbsent(copy);
  if (with_types_ || from_.declared_type(original).quantization)
    to_.SetDeclaredType(copy, to_.Intern(from_.declared_type(original)));
}

}  // namespace graft
