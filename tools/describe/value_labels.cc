#include "tools/describe/value_labels.h"

#include "dsl/graph/literal_printer.h"
#include "tools/describe/describe.h"

namespace graft {
namespace {

using Kind = Datum::Kind;

constexpr int64_t kMaxShownItems = 8;
constexpr int64_t kMaxShownFloats = 3;
// A wide node may stand in the record of a rewrite for each of its operands or outputs.
constexpr uint32_t kMaxShownValues = 64;

bool IsSmall(const Tensor& tensor) {
  return tensor.size() <= (IsFloat(tensor.dtype()) ? kMaxShownFloats : kMaxShownItems);
}

std::string TensorText(const Tensor& tensor) {
  return IsSmall(tensor) ? PrintTensor(tensor, std::nullopt, true)
                         : PrintType(tensor.type()) + "(…)";
}

}  // namespace

std::string ValueLabels::Label(ValueId value) const {
  if (!value) return "none";
  if (graph_.value(value).kind == ValueKind::kAbsent) return "_";
  const std::string_view name =
      value.index < names_.size() ? names_[value.index] : graph_.name(value);
  return name.empty() ? Cat('%', value.index) : PrintName(name);
}

bool ValueLabels::IsSpeltOut(ValueId value) const {
  const Tensor* tensor = value ? graph_.constant(value) : nullptr;
  return tensor != nullptr && IsSmall(*tensor);
}

std::string ValueLabels::Operand(ValueId value) const {
  return IsSpeltOut(value) ? TensorText(*graph_.constant(value)) : Label(value);
}

std::string ValueLabels::NodeLine(NodeId node) const {
  const auto shown = [](uint32_t count, auto text_of) {
    std::vector<std::string> texts;
    for (uint32_t i = 0; i < std::min(count, kMaxShownValues); ++i) texts.push_back(text_of(i));
    if (count > kMaxShownValues) texts.push_back(Cat("… ", count - kMaxShownValues, " more"));
    return texts;
  };
  const std::vector<std::string> outputs = shown(
      graph_.node(node).num_outputs, [&](uint32_t i) { return Label(graph_.output(node, i)); });
  const std::string line = outputs.empty() ? "" : Cat(Join(outputs), " = ");
  std::vector<std::string> arguments = shown(
      graph_.node(node).num_operands, [&](uint32_t i) { return Operand(graph_.operand(node, i)); });
  const OpDef& op = graph_.op(node);
  for (int i = 0; i < op.num_params(); ++i) {
    const Datum& param = graph_.params(node)[i];
    if (param.is_none()) continue;
    arguments.push_back(
        Cat(PrintName(op.param(i).name), ": ",
            param.Is(Kind::kRegion) ? "graph …" : PrintParam(param, op.param(i).kind, true)));
  }
  return Cat(line,
             !op.declared() ? Cat(PrintString(op.domain), '.', PrintString(op.name))
             : op.dialect == &graph_.dialect() ? op.name
                                               : op.QualifiedName(),
             '(', Join(arguments), ')');
}

std::string ValueLabels::ConstantLine(ValueId constant) const {
  return Cat(Label(constant), " = ", TensorText(*graph_.constant(constant)));
}

std::string ValueLabels::Binding(const Datum& datum) const {
  switch (datum.kind()) {
    case Kind::kList: {
      const auto shown =
          std::span(datum.list()).first(std::min<size_t>(datum.list().size(), kMaxShownItems));
      return Cat('[', Join(shown, ", ", [this](const Datum& item) { return Binding(item); }),
                 shown.size() < datum.list().size() ? ", …]" : "]");
    }
    case Kind::kTensor:
      return datum.value() ? Operand(datum.value()) : TensorText(datum.tensor());
    case Kind::kValue:
      return Operand(datum.value());
    default:
      return Describe(graph_, datum);
  }
}

}  // namespace graft
