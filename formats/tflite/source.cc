// What rules ask of the file: whether it can hold a node, and what a sparse tensor's elements are.
#include "formats/tflite/source.h"

#include <algorithm>

#include "formats/tflite/options.h"
#include "formats/tflite/sparse.h"

namespace graft::tflite {

absl::Status Source::CheckNewNode(const OpDef& op, std::span<const Datum> params) const {
  const bool is_circle = flavor == TfliteFlavor::kCircle;
  const auto lacks = [is_circle](std::string_view what) {
    return Invalid("only ", is_circle ? "TFLite" : "Circle", " has ", what, ", and this is a ",
                   is_circle ? "Circle" : "TFLite", " file");
  };
  if (op.dialect->name != kTfliteDialect) return absl::OkStatus();
  const TfliteFlavor other = is_circle ? TfliteFlavor::kTflite : TfliteFlavor::kCircle;
  if (FindBuiltin(op.name, flavor) == nullptr && FindBuiltin(op.name, other) != nullptr)
    return lacks(op.name);
  for (const Datum& param : params) {
    if (param.Is(Datum::Kind::kEnum) && !HasEnumValue(flavor, param.text()))
      return lacks(param.text());
  }
  return absl::OkStatus();
}

bool Source::EnforcesShape(const Graph& graph, ValueId value) const {
  if (const NodeId node = graph.value(value).producer)
    return graph.op(node).domain == kTensorDomain;
  // An operator that runs a subgraph resizes its inputs, whatever shapes they declare.
  return std::ranges::any_of(model.tables(model::kSignatures), [&](const Record& entry) {
    return entry.number(signature::kSubgraph) == graph.value(value).region.index;
  });
}

absl::StatusOr<Tensor> Source::DecodeTensor(const Graph& graph, ValueId value,
                                            Budget& budget) const {
  const NodeId node = graph.value(value).producer;
  if (!node || graph.op(node).domain != kTensorDomain || graph.op(node).name != kSparse ||
      TensorOf(value) < 0) {
    return Unsupported("the value is neither a constant nor a sparse tensor");
  }
  const Record& subgraph = model.tables(model::kSubgraphs)[graph.value(value).region.index];
  const Record& entry = subgraph.tables(subgraph::kTensors)[TensorOf(value)];
  const std::string_view data =
      DataOf(model.tables(model::kBuffers)[entry.number(tensor::kBuffer)]);
  return ReadSparse(entry, graph.declared_type(value).dtype, data, budget);
}

}  // namespace graft::tflite
