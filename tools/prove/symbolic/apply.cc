#include "tools/prove/symbolic/apply.h"

#include "runtime/tensor/walk.h"
#include "tools/prove/symbolic/expressions.h"

namespace graft::prove {
namespace {

using Arrays = std::vector<Array>;

const Semantics* SemanticsOf(const OpDef& op) {
  static const SemanticsTable kTable = [] {
    SemanticsTable table;
    AddPointwise(table);
    AddProbed(table);
    AddLanes(table);
    AddAttention(table);
    return table;
  }();
  const auto found = kTable.find(op.QualifiedName());
  return found == kTable.end() ? nullptr : &found->second;
}

absl::StatusOr<std::vector<ArrayRef>> ByMeaning(Context& context, const Application& node,
                                                bool as_constants) {
  Graph graph(node.catalog, node.op->dialect);
  graph.TrustDeclarations();
  Scene scene(context, graph, Builder::kAnyDialect);
  std::vector<ValueId> operands;
  for (const ArrayRef& operand : node.operands)
    operands.push_back(scene.AddOperand(operand, as_constants));
  scene.builder().Start(Graph::kMain, 0);
  const Instance instance = {node.op, node.version, operands, node.params, node.num_outputs};
  Path path(context.terms);
  Curiosity curiosity;
  Expressions expressions(scene, path, node.version, curiosity, &instance);
  Frame frame(node.op->frame_size);
  Datum result = expressions.Evaluate(*node.op->meaning, frame);
  if (node.op->fused_arg >= 0 && !result.is_none()) {
    const NodeId whole = graph.AddNode(Graph::kMain, *node.op, operands, node.params, 1);
    if (const OpDef* activation = scene.facts().FusedActivation(whole))
      result = expressions.Build({.op = activation, .operands = {result}});
  }
  if (result.is_none() || result.is_unknown() || path.Advance())
    return Unsupported("the meaning of this ", node.op->name, " is not known");
  std::vector<ArrayRef> results;
  for (const Datum& item : expressions.Results(result)) {
    GRAFT_ASSIGN(const ValueId value, expressions.Materialize(item, DType::kUnknown));
    GRAFT_ASSIGN(results.emplace_back(), scene.ArrayOf(value));
  }
  if (results.size() < node.num_outputs) return Unsupported("the meaning has too few results");
  results.resize(node.num_outputs);
  return results;
}

// Makes each element of each result that has none yet a function of its own, of all the operands.
void AsUnknownFunctions(Step& step) {
  std::vector<Element> arguments;
  for (const ArrayRef& operand : step.node.operands) {
    if (operand != nullptr) std::ranges::copy(operand->elements, std::back_inserter(arguments));
  }
  const std::string name = Signature(step.node);
  for (size_t i = 0; i < step.results.size(); ++i) {
    Array& result = step.results[i];
    if (result.size() == Volume(result.shape)) continue;
    result.elements.clear();
    for (int64_t k = 0; k < Volume(result.shape); ++k) {
      result.elements.push_back(Uninterpreted(step.context.terms, Cat(name, '#', i, '#', k),
                                              arguments, result.dtype, false));
    }
  }
}

// Returns the results without their elements.
absl::StatusOr<Arrays> Outline(Trial& trial) {
  GRAFT_ASSIGN(const std::vector<Type> types, trial.Types());
  Arrays results;
  for (const Type& type : types) {
    std::optional<Shape> shape = type.has_rank() ? Numbers(*type.shape) : std::nullopt;
    if (!shape || !IsNumeric(type.dtype))
      return Unsupported("the type of the result of ", trial.view().op().name, " is not certain");
    results.push_back({type.dtype, *std::move(shape)});
  }
  return results;
}

absl::StatusOr<Arrays> ByKernel(Context& context, const Application& node) {
  const OpDef& op = *node.op;
  const Semantics* semantics = SemanticsOf(op);
  const bool is_pointwise = IsPointwise(op);
  context.has_mixed_places |=
      !is_pointwise && !(context.stance.keeps_rank && op.name == "Transpose");
  bool is_constant = true;
  bool has_floats = false;
  for (int i = 0; i < std::ssize(node.operands); ++i) {
    if (!node.has(i)) continue;
    has_floats |= IsFloat(node.operands[i]->dtype);
    if (node.operands[i]->IsConstant()) continue;
    is_constant = false;
    if (IsStructural(op, i))
      return Unsupported("the `", op.OperandAt(i)->name, "` of ", op.name, " depends on data");
  }
  if (const std::vector<int> moved = MovedOperands(node); !moved.empty())
    return Move(context, node, moved);

  Trial trial(node, StandIns(node));
  std::vector<Tensor> tensors;
  if (!is_pointwise) {
    absl::StatusOr<std::vector<Tensor>> run = trial.Run();
    if (!run.ok()) run = Trial(node, StandIns(node, 1)).Run();
    GRAFT_ASSIGN(tensors, std::move(run));
  }
  const bool has_tags = std::ranges::any_of(
      node.params, [&](const Datum& param) { return context.FindTag(param) != nullptr; });
  const bool reads_no_data = op.name == "Shape" || op.name == "Size" || op.name == "EyeLike";
  if (reads_no_data || (!is_pointwise && is_constant && !has_tags && (!semantics || !has_floats))) {
    Arrays results;
    for (const Tensor& tensor : tensors) {
      GRAFT_ASSIGN(results.emplace_back(), context.Constants(tensor));
    }
    return results;
  }
  GRAFT_ASSIGN(Arrays outline, Outline(trial));
  Step step = {context, node, trial.view(), std::move(outline)};
  if (std::ranges::all_of(step.results, [](const Array& a) { return Volume(a.shape) == 0; }))
    return std::move(step.results);
  const absl::Status status = semantics ? semantics->formula(step) : absl::CancelledError();
  if (!absl::IsCancelled(status)) GRAFT_TRY(status);
  const auto is_whole = [](const Array& array) { return array.size() == Volume(array.shape); };
  if (!std::ranges::all_of(step.results, is_whole)) AsUnknownFunctions(step);
  return std::move(step.results);
}

}  // namespace

bool IsPointwise(const OpDef& op) {
  const Semantics* semantics = SemanticsOf(op);
  return semantics != nullptr && semantics->is_pointwise;
}

absl::StatusOr<std::vector<ArrayRef>> Apply(Context& context, const Application& node) {
  const OpDef& op = *node.op;
  const bool has_kernel = op.hooks != nullptr && op.hooks->kernel;
  if (op.random || op.effects || (!has_kernel && op.meaning == nullptr))
    return Unsupported("graft cannot evaluate ", op.QualifiedName());
  context.effort += 2;
  if (!has_kernel) {
    // Meanings may refer to each other without end.
    constexpr int kMaxDepth = 16;
    if (context.meanings_open == kMaxDepth) return Unsupported("the meaning is too deep");
    ++context.meanings_open;
    absl::StatusOr<std::vector<ArrayRef>> results = ByMeaning(context, node, false);
    // The evaluator's operands are all constants, which a meaning can read or convert. That is
    // slower here, as the builder then folds the witnesses.
    if (!results.ok()) results = ByMeaning(context, node, true);
    --context.meanings_open;
    return results;
  }
  absl::StatusOr<Arrays> arrays = ByKernel(context, node);
  const auto is_empty = [](const ArrayRef& array) { return array && array->size() == 0; };
  if (absl::IsUnimplemented(arrays.status()) && std::ranges::any_of(node.operands, is_empty) &&
      !Trial(node, StandIns(node, 1)).Run().ok())
    return absl::OutOfRangeError(arrays.status().message());
  GRAFT_TRY(arrays.status());
  if (!context.terms.failure().empty()) return Unsupported(context.terms.failure());
  std::vector<ArrayRef> results;
  for (Array& array : *arrays) results.push_back(Share(std::move(array)));
  return results;
}

}  // namespace graft::prove
