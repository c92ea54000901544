#include "engine/eval/quantized.h"

#include <algorithm>
#include <cmath>

namespace graft {
namespace {

bool HasQuantizedResult(const Graph& graph, NodeId node) {
  return std::ranges::any_of(graph.outputs(node), [&](ValueId output) {
    return graph.declared_type(output).quantization.has_value();
  });
}

// Calls f(i, scale, zero point) for each element of a tensor of this shape.
template <typename F>
absl::Status ForEachStep(const Tensor& tensor, const Quantization& given, F f) {
  const int64_t count = std::ssize(given.scales);
  const int64_t along = given.axis;
  const bool has_axis = along >= 0 && along < tensor.rank();
  if (count == 0 || std::ssize(given.zero_points) != count ||
      (count > 1 && (!has_axis || tensor.shape()[along] != count))) {
    return Unsupported("the quantization does not fit ", tensor.type().ToString());
  }
  int64_t run = 1;
  for (int64_t axis = tensor.rank() - 1; count > 1 && axis > along; --axis)
    run *= tensor.shape()[axis];
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t k = count == 1 ? 0 : i / run % count;
    f(i, given.scales[k], static_cast<double>(given.zero_points[k]));
  }
  return absl::OkStatus();
}

double StoredNumber(const Tensor& tensor, int64_t i) {
  if (tensor.dtype() != DType::kI4) return tensor.GetDouble(i);
  const int bits = tensor.elements<uint8_t>()[i / 2] >> (i % 2 * 4) & 15;
  return bits < 8 ? bits : bits - 16;
}

absl::StatusOr<Tensor> Dequantized(const Tensor& stored, const Quantization& given,
                                   Budget& budget) {
  if (!IsInteger(stored.dtype()) && stored.dtype() != DType::kI4) return stored;
  if (!budget.Spend(PackedBytes(DType::kF32, stored.size()), stored.size()))
    return absl::ResourceExhaustedError(kOverBudget);
  Tensor reals = Tensor::Zeros(DType::kF32, stored.shape());
  GRAFT_TRY(ForEachStep(stored, given, [&](int64_t i, double scale, double zero) {
    reals.SetDouble(i, (StoredNumber(stored, i) - zero) * scale);
  }));
  return reals;
}

// Ties are rounded away from zero, and what the type does not hold saturates.
absl::StatusOr<Tensor> Quantized(const Tensor& reals, const Type& type) {
  if (!IsFloat(reals.dtype()) || IsFloat(type.dtype)) return reals;
  if (!type.quantization || !IsInteger(type.dtype) || BitWidth(type.dtype) > 32)
    return Unsupported("nothing says how a result is stored as ", DTypeName(type.dtype));
  const double levels = std::ldexp(1, BitWidth(type.dtype));
  const double lowest = IsSigned(type.dtype) ? -levels / 2 : 0;
  Tensor stored = Tensor::Zeros(type.dtype, reals.shape());
  bool has_nan = false;
  GRAFT_TRY(ForEachStep(reals, *type.quantization, [&](int64_t i, double scale, double zero) {
    const double level = std::round(RoundTo(DType::kF32, reals.GetDouble(i) / scale)) + zero;
    has_nan |= std::isnan(level);
    stored.SetInt(i,
                  static_cast<int64_t>(std::fmin(std::fmax(level, lowest), lowest + levels - 1)));
  }));
  if (has_nan) return Unsupported("NaN cannot be quantized");
  return stored;
}

}  // namespace

bool HasQuantizedTensors(const Graph& graph, NodeId node) {
  const auto quantized = [&](ValueId value) {
    return value && graph.declared_type(value).quantization;
  };
  return graph.has_quantization() &&
         (HasQuantizedResult(graph, node) || std::ranges::any_of(graph.operands(node), quantized));
}

bool QuantizedResultIsExact(const Graph& graph, NodeId node) {
  const OpDef& op = graph.op(node);
  return op.moves_data || (op.stays_unfolded && op.meaning != nullptr &&
                           !HasQuantizedResult(graph, node) && graph.node(node).num_operands == 1);
}

absl::StatusOr<std::vector<Tensor>> ComputeQuantized(
    Facts& facts, NodeId node,
    absl::FunctionRef<absl::StatusOr<std::vector<Tensor>>(Facts&, NodeId)> evaluate_plain) {
  const Graph& graph = facts.graph();
  const NodeInstance original(graph, node);
  const OpDef& op = *original.op;
  if (!op.declared() || original.version != op.dialect->DefaultVersion() ||
      !graph.Subgraphs(node).empty() || !facts.MeansAsDeclared(node)) {
    return Unsupported("graft cannot evaluate this ", op.QualifiedName(), " on quantized tensors");
  }

  // The same node in a graph of its own, where nothing is quantized.
  Graph plain(graph.shared_catalog(), &graph.dialect());
  std::vector<ValueId> operands(original.operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!original.operands[i]) continue;
    const Tensor* constant = facts.ConstantOf(original.operands[i]);
    if (constant == nullptr) return Unsupported("an operand is not a constant");
    const auto& given = graph.declared_type(original.operands[i]).quantization;
    GRAFT_ASSIGN(Tensor tensor, given && !op.moves_data
                                    ? Dequantized(*constant, *given, facts.budget())
                                    : *constant);
    operands[i] = plain.AddConstant(Graph::kMain, std::move(tensor));
  }
  const NodeId copy =
      plain.AddNode(Graph::kMain, op, operands, original.params, original.num_outputs);
  Facts plain_facts(plain, facts, node);
  absl::StatusOr<std::vector<Tensor>> results = evaluate_plain(plain_facts, copy);
  // What is ill-typed as floats, such as a bias without a scale, need not be so as integers.
  if (absl::IsInvalidArgument(results.status()) && !op.moves_data)
    return Unsupported("as floats, ", results.status().message());
  GRAFT_TRY(results.status());
  for (uint32_t i = 0; i < results->size(); ++i) {
    GRAFT_ASSIGN((*results)[i], Quantized((*results)[i], facts.TypeOf(graph.output(node, i))));
  }
  return results;
}

}  // namespace graft
