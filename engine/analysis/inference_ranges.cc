// Value ranges, from constants, element types, hooks and declarations.
#include <cmath>

#include "engine/analysis/inference.h"
#include "engine/analysis/meaning.h"
#include "engine/analysis/node_view.h"

namespace graft {
namespace {

// A NaN bound says nothing.
Range Intersect(Range a, Range b) { return {std::fmax(a.min, b.min), std::fmin(a.max, b.max)}; }

Range RangeOfType(DType dtype) {
  if (dtype == DType::kBool) return {0, 1};
  if (!IsInteger(dtype)) return {};
  const double count = std::ldexp(1.0, BitWidth(dtype));
  return IsUnsigned(dtype) ? Range{0, count - 1} : Range{-count / 2, count / 2 - 1};
}

Range RangeOfElements(const Tensor& tensor) {
  if (!IsNumeric(tensor.dtype())) return {};
  Range range = {INFINITY, -INFINITY};
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double element = tensor.GetDouble(i);
    range = {std::fmin(range.min, element), std::fmax(range.max, element)};
  }
  if (range.min > range.max) return {};
  if (IsInteger(tensor.dtype())) {  // A double may have rounded a large integer inwards.
    if (std::abs(range.min) >= 0x1p53) range.min = std::nextafter(range.min, -INFINITY);
    if (std::abs(range.max) >= 0x1p53) range.max = std::nextafter(range.max, INFINITY);
  }
  return range;
}

Range RangeOfResult(Facts& facts, ValueId value) {
  const Graph& graph = facts.graph();
  const NodeId node = graph.value(value).producer;
  if (!node || !InfersRange(graph.op(node))) return {};
  const NodeView view(facts, node);
  const OpDef& op = view.op();
  const uint32_t output = graph.output_index(value);
  std::vector<Type> types;
  if (!view.readable() || !InferTypes(facts, node, types).ok()) return {};

  if (facts.FusedActivation(node) == nullptr) {
    if (output == 0 && op.hooks != nullptr && op.hooks->range) return op.hooks->range(view);
    if (op.moves_data && view.has(0)) return view.range(0);
    if (output == 0 && op.result_range != nullptr) {
      const Datum bounds = facts.Declared(view.instance(), *op.result_range);
      if (!bounds.Is(Datum::Kind::kList) || bounds.list().size() != 2) return {};
      const auto bound = [&](int i) {
        return bounds.list()[i].is_number() ? bounds.list()[i].as_double() : NAN;
      };
      return {bound(0), bound(1)};
    }
    if (op.meaning == nullptr) return {};
  }
  Meaning meaning(facts, node, /*with_ranges=*/true);
  return meaning.status().ok() ? meaning.facts().RangeOf(meaning.results()[output]) : Range();
}

}  // namespace

bool InfersRange(const OpDef& op) {
  return (op.hooks != nullptr && op.hooks->range) || op.moves_data || op.result_range != nullptr ||
         op.meaning != nullptr || op.fused_arg >= 0;
}

Range InferRange(Facts& facts, ValueId value) {
  const Type& type = facts.TypeOf(value);
  if (type.quantization) return {};
  const Tensor* constant = facts.ConstantOf(value);
  return Intersect(RangeOfType(type.dtype),
                   constant != nullptr ? RangeOfElements(*constant) : RangeOfResult(facts, value));
}

}  // namespace graft
