// Computing results: of one node, for folding, and of a whole region.
#include "engine/analysis/facts.h"
#include "engine/analysis/node_view.h"
#include "engine/eval/evaluate_node.h"
#include "engine/eval/meaning.h"
#include "engine/eval/quantized.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"

namespace graft {
namespace {

// The bytes of the results whose size is foreseen; nothing if that overflows.
std::optional<int64_t> ForeseenBytes(const std::vector<Type>& types) {
  int64_t total = 0;
  for (const Type& type : types) {
    const auto shape = type.has_rank() ? Numbers(*type.shape) : std::nullopt;
    if (!shape) continue;
    const std::optional<int64_t> count = ElementCount(*shape);
    if (!count) return std::nullopt;
    const int64_t bytes = BitWidth(type.dtype) == 0 ? *count * 32 : PackedBytes(type.dtype, *count);
    if (__builtin_add_overflow(total, bytes, &total)) return std::nullopt;
  }
  return total;
}

absl::Status TooLarge() { return absl::ResourceExhaustedError("the result would be too large"); }

}  // namespace

absl::StatusOr<std::vector<Tensor>> Facts::Compute(NodeId node, int64_t max_bytes) {
  const NodeView view(*this, node);
  const OpDef& op = view.op();
  if (only_compared() && CalleeOf(op)) {
    Meaning call(*this, node);
    GRAFT_TRY(call.status());
    return call.Evaluate();
  }
  // A region without a parent is never run for a fold, so there the effects are not lost.
  if ((op.effects || !op.declared()) && !graph_.region(graph_.node(node).region).parent)
    return EvaluateNode(*this, node, max_bytes);
  const bool has_kernel = op.hooks != nullptr && op.hooks->kernel;
  if (op.random || op.effects || (!has_kernel && op.meaning == nullptr) || !view.readable()) {
    return Unsupported("graft cannot evaluate ", op.QualifiedName());
  }
  for (int i = 0; i < view.num_operands(); ++i) {
    if (view.has(i) && view.constant(i) == nullptr)
      return Unsupported("an operand is not a constant");
  }
  if (HasQuantizedTensors(graph_, node)) return ComputeQuantized(*this, node, max_bytes);
  std::vector<Type> types;
  GRAFT_TRY(InferTypes(node, types));
  const std::optional<int64_t> bytes = ForeseenBytes(types);
  if (!bytes || *bytes > max_bytes) return TooLarge();
  GRAFT_TRY(view.Spend(*bytes, *bytes / 4 + Budget::kStepsPerItem * Budget::kStepsPerItem));

  std::vector<Tensor> results;
  if (has_kernel) {
    GRAFT_ASSIGN(results, op.hooks->kernel(view, types));
  } else {
    Meaning meaning(*this, node);
    GRAFT_TRY(meaning.status());
    GRAFT_ASSIGN(results, meaning.Evaluate());
  }
  if (results.size() < types.size()) return absl::InternalError("the kernel gave too few results");
  results.resize(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    if (ProvablyDiffer(results[i].type(), types[i])) {
      return absl::InternalError(
          Cat("the result is ", results[i].type().ToString(), ", not ", types[i].ToString()));
    }
    max_bytes -= results[i].StoredBytes();
    if (max_bytes < 0) return TooLarge();
  }
  return results;
}

absl::StatusOr<std::vector<Tensor>> Facts::Fold(NodeId node, int64_t max_bytes) {
  absl::StatusOr<std::vector<Tensor>> results = Evaluate(node, max_bytes);
  if (results.ok() && std::ranges::count(*results, DType::kOther, &Tensor::dtype) > 0)
    return Unsupported("no constant can hold a sequence or an optional");
  return results;
}

absl::StatusOr<std::vector<Tensor>> Facts::Evaluate(NodeId node, int64_t max_bytes) {
  // Most nodes fail here, without an Instance or a message of their own.
  static const absl::Status kNotConstant = Unsupported("an operand is not a constant");
  for (const ValueId operand : graph_.operands(node)) {
    if (operand && ConstantOf(operand) == nullptr) return kNotConstant;
  }
  if (graph_.op(node).effects)
    return Unsupported("graft cannot evaluate ", graph_.op(node).QualifiedName());
  if (HasQuantizedTensors(graph_, node) && !QuantizedResultIsExact(graph_, node))
    return Unsupported("runtimes round quantized results differently");
  return Compute(node, max_bytes);
}

void Facts::Bind(ValueId value, Tensor tensor) {
  Unbind(value);
  bound_[value] = std::move(tensor);
}

void Facts::Unbind(ValueId value) {
  bound_.erase(value);
  Forget(value);
}

absl::Status Facts::RunNodes(RegionId region, std::span<const Tensor> inputs) {
  const std::vector<ValueId>& declared = graph_.region(region).inputs;
  if (inputs.size() > declared.size())
    return Invalid("the graph takes only ", Plural(declared.size(), "input"));
  for (size_t i = 0; i < declared.size(); ++i) {
    const Tensor* given = i < inputs.size() ? &inputs[i] : graph_.input_default(declared[i]);
    if (given == nullptr) return Invalid("the input `", graph_.name(declared[i]), "` has no value");
    Bind(declared[i], *given);
  }
  for (const NodeId node : OrderedNodes(graph_, region)) {
    // Each node of a model has a budget of its own, but all the rounds of a loop share one.
    if (region == Graph::kMain) own_budget_.Renew();
    absl::StatusOr<std::vector<Tensor>> results = Compute(node, INT64_MAX);
    if (!results.ok()) return InContext(graph_.Describe(node), results.status());
    for (uint32_t i = 0; i < results->size(); ++i)
      Bind(graph_.output(node, i), std::move((*results)[i]));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> Facts::Run(RegionId region, std::span<const Tensor> inputs) {
  if (region.index >= graph_.region_limit() || !IsLive(graph_, region))
    return Invalid("there is no subgraph ", region.index);
  absl::Status status = budget_->SpendItems(Budget::kStepsPerItem)
                            ? RunNodes(region, inputs)
                            : absl::ResourceExhaustedError(kOverBudget);
  std::vector<Tensor> outputs;
  for (const ValueId output : VisibleOutputs(graph_, region)) {
    if (const Tensor* tensor = ConstantOf(output)) {
      outputs.push_back(*tensor);
    } else {
      status.Update(Unsupported("a subgraph returns a value that is not a constant"));
    }
  }
  for (const ValueId input : graph_.region(region).inputs) Unbind(input);
  for (const NodeId node : graph_.region(region).nodes) {
    for (const ValueId output : graph_.outputs(node)) Unbind(output);
  }
  GRAFT_TRY(status);
  return outputs;
}

}  // namespace graft
