#include "formats/onnx/inference_operands.h"

#include <algorithm>

namespace graft::onnx {
namespace {

// These operands are declared with a kind, as the shapes and axes are, but change no shape.
constexpr std::string_view kMereValues[] = {
    "min", "max", "constant_value", "ratio", "training_mode", "iou_threshold", "score_threshold"};

// Longer lists than these are data.
constexpr int64_t kMaxSizes = 1 << 16;
constexpr int64_t kMaxScales = 16;

}  // namespace

bool InferenceReads(const OpDef& op, uint32_t operand) {
  const ArgDef* arg = op.declared() ? op.OperandAt(static_cast<int>(operand)) : nullptr;
  if (arg == nullptr) return false;
  return arg->name == "split" ||
         (arg->kind != ArgKind::kAny && std::ranges::count(kMereValues, arg->name) == 0);
}

bool InferenceMayRead(const Graph& graph, ValueId constant) {
  const Tensor* tensor = graph.constant(constant);
  if (tensor == nullptr) tensor = graph.input_default(constant);
  if (tensor->rank() > 1) return false;
  // Inference follows lists of sizes through Gather, Concat, arithmetic and calls.
  const bool is_index = tensor->dtype() == DType::kI64 || tensor->dtype() == DType::kI32;
  if (is_index && tensor->size() <= kMaxSizes) return true;
  for (const UseId use : graph.uses(constant)) {
    const OpDef& op = graph.op(graph.use(use).user);
    if (op.declared() ? InferenceReads(op, graph.operand_index(use)) : tensor->size() <= kMaxScales)
      return true;
  }
  return false;
}

}  // namespace graft::onnx
