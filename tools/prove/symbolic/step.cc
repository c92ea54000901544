#include "tools/prove/symbolic/step.h"

#include "engine/analysis/inference.h"
#include "engine/eval/evaluator.h"

namespace graft::prove {

Trial::Trial(const Application& node, const Operands& operands)
    : graph_(node.catalog, node.op->dialect),
      facts_(graph_),
      node_(Place(node, operands)),
      view_(facts_, node_) {
  facts_.set_only_compared();
}

NodeId Trial::Place(const Application& node, const Operands& operands) {
  graph_.mutable_region(Graph::kMain).versions = {{node.op->dialect->version_key(), node.version}};
  std::vector<ValueId> values;
  for (const std::optional<Tensor>& operand : operands)
    values.push_back(operand ? graph_.AddConstant(Graph::kMain, *operand) : ValueId());
  return graph_.AddNode(Graph::kMain, *node.op, values, node.params, node.num_outputs);
}

absl::StatusOr<std::vector<Type>> Trial::Types() {
  std::vector<Type> types;
  GRAFT_TRY(InferTypes(facts_, node_, types));
  return types;
}

absl::StatusOr<std::vector<Tensor>> Trial::Run() {
  constexpr int64_t kMaxBytes = 1 << 20;
  return EvaluateNode(facts_, node_, kMaxBytes);
}

absl::StatusOr<std::vector<Tensor>> Trial::RunWith(int operand, Tensor tensor) {
  graph_.SetOperand(graph_.operand_use(node_, operand),
                    graph_.AddConstant(Graph::kMain, std::move(tensor)));
  return Run();
}

Trial::Operands StandIns(const Application& node, int integer) {
  Trial::Operands tensors;
  for (const ArrayRef& operand : node.operands) {
    if (operand == nullptr)
      tensors.emplace_back();
    else if (operand->IsConstant())
      tensors.emplace_back(operand->ToTensor());
    else
      tensors.emplace_back(
          Filled(operand->dtype, operand->shape, IsFloat(operand->dtype) ? 1 : integer));
  }
  return tensors;
}

bool IsStructural(const OpDef& op, int operand) {
  const ArgDef& arg = *op.OperandAt(operand);
  if (op.name == "Range" || op.name == "NonZero" || op.name == "Unique" ||
      (op.name == "Where" && op.num_operands == 1) || (op.name == "OneHot" && operand < 2) ||
      (op.name == "Compress" && operand == 1))
    return true;
  if (arg.kind != ArgKind::kAny) return arg.kind != ArgKind::kFloat && arg.kind != ArgKind::kNumber;
  const DTypeSet indices = DTypeBit(DType::kI16) | DTypeBit(DType::kI32) | DTypeBit(DType::kI64);
  return arg.type_var >= 0 && !(op.name.starts_with("QLinear") && arg.optional) &&
         (op.type_vars[arg.type_var].In(op.dialect->DefaultVersion()) & ~indices) == 0;
}

std::string Signature(const Application& node) {
  std::string text = Cat(node.op->id, '@', node.version, '>', node.num_outputs);
  for (const Datum& param : node.params) Append(text, ',', param.is_none() ? 0 : param.Hash());
  for (int i = 0; i < std::ssize(node.operands); ++i) {
    text += ';';
    if (!node.has(i)) continue;
    Append(text, DTypeName(node.operands[i]->dtype), Join(node.operands[i]->shape));
    if (!IsStructural(*node.op, i)) continue;
    for (const Element& element : node.operands[i]->elements) Append(text, ':', element.value.id);
  }
  return text;
}

}  // namespace graft::prove
