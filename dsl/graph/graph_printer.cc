// Prints a graph as text: one node a line, with small constants where they are used.
#include "dsl/graph/graph_printer.h"

#include "dsl/graph/graph_text.h"
#include "dsl/graph/literal_printer.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"

namespace graft {
namespace {

constexpr int64_t kMaxInlineElements = 8;

}  // namespace

std::string GraphPrinter::RegionText(RegionId id, const std::string& indent) {
  PrintHeader(id);
  return BodyText(id, indent);
}

std::string GraphPrinter::BodyText(RegionId id, const std::string& indent) {
  PrintBody(id, indent);
  return std::exchange(out_, {});
}

std::string GraphPrinter::NodeLine(NodeId node) {
  PrintNode(node, "", /*one_line=*/true);
  return std::exchange(out_, {});
}

std::string GraphPrinter::OperandText(ValueId operand) const {
  if (!operand) return "none";
  const Tensor* tensor = graph_.constant(operand);
  if (tensor == nullptr) return PrintName(names_[operand]);
  return IsInline(operand, true) ? Constant(operand) : PrintType(tensor->type()) + "(…)";
}

void GraphPrinter::PrintHeader(RegionId id) {
  const Region& region = graph_.region(id);
  if (!region.parent && id != Graph::kMain) {
    Append(out_, "function ", PrintString(region.domain), '.', PrintString(region.name), ' ');
  } else {
    Append(out_, "graph ", region.name.empty() ? "" : PrintString(region.name) + " ");
  }
  Append(out_, '(',
         Join(region.inputs, ", ",
              [this](ValueId input) {
                const Tensor* fallback = graph_.input_default(input);
                return Typed(input) +
                       (fallback != nullptr ? " = " + TensorText(*fallback, std::nullopt) : "");
              }),
         ") ");
  if (region.versions.empty()) return;
  Append(out_, "opset ",
         Join(region.versions, ", ",
              [this](const auto& entry) {
                return Cat(entry.first == graph_.dialect().version_key()
                               ? ""
                               : PrintString(entry.first) + " ",
                           entry.second);
              }),
         ' ');
}

void GraphPrinter::PrintBody(RegionId id, const std::string& outer) {
  const Region& region = graph_.region(id);
  const std::string indent = outer + "  ";
  out_ += "{\n";
  for (size_t i = 0; !options_.brief && i < region.properties.size(); ++i) {
    Append(out_, indent, "meta ", PrintString(region.properties[i].first), " = ",
           PrintString(region.properties[i].second), '\n');
  }
  for (const ValueId constant : region.constants) {
    if (graph_.value(constant).erased || IsInline(constant) || IsPredefined(constant)) continue;
    Append(out_, indent, PrintName(names_[constant]), " = ", Constant(constant), '\n');
  }
  for (const NodeId node : OrderedNodes(graph_, id)) {
    PrintNode(node, indent, /*one_line=*/false);
    out_ += '\n';
  }
  Append(out_, indent, "return");
  for (uint32_t i = 0; i < region.ports.size(); ++i) {
    const Port& port = region.ports[i];
    const ValueId value = graph_.operand(region.exit, i);
    Append(out_, i == 0 ? " " : ", ", port.hidden ? "hidden " : "", PrintName(names_[value]));
    if (port.name != names_[value]) Append(out_, " as ", PrintName(port.name));
    const bool implied = port.type == graph_.declared_type(value) &&
                         (graph_.constant(value) == nullptr || port.type == Type());
    if (!implied) Append(out_, ": ", PrintType(port.type));
  }
  Append(out_, '\n', outer, '}');
}

void GraphPrinter::PrintNode(NodeId node, const std::string& indent, bool one_line) {
  const OpDef& op = graph_.op(node);
  const uint32_t outputs = graph_.node(node).num_outputs;
  out_ += indent;
  for (uint32_t i = 0; i < outputs; ++i)
    Append(out_, Typed(graph_.output(node, i), !one_line), i + 1 < outputs ? ", " : " = ");
  if (!op.declared()) {
    Append(out_, PrintString(op.domain), '.', PrintString(op.name), '(');
  } else {
    Append(out_, op.dialect == &graph_.dialect() ? op.name : op.QualifiedName(), '(');
  }
  const char* separator = "";
  bool by_name = false;  // Once an operand has been given by name, so must those after it be.
  for (uint32_t i = 0; i < graph_.node(node).num_operands; ++i) {
    const ValueId operand = graph_.operand(node, i);
    const ArgDef& arg = *op.OperandAt(static_cast<int>(i));
    by_name |= !op.is_variadic() && i > 0 && arg.kind != ArgKind::kAny &&
               (!operand || IsInline(operand, one_line));
    if (by_name && !operand) continue;
    Append(out_, std::exchange(separator, ", "), by_name ? PrintName(arg.name) + ": " : "",
           Operand(op, arg, operand, one_line));
  }
  for (int i = 0; i < op.num_params(); ++i) {
    const Datum& param = graph_.params(node)[i];
    if (param.is_none()) continue;
    Append(out_, std::exchange(separator, ", "), PrintName(op.param(i).name), ": ");
    if (!param.Is(Datum::Kind::kRegion)) {
      out_ += PrintParam(param, op.param(i).kind, options_.brief);
    } else if (one_line) {
      out_ += "graph …";
    } else {
      PrintHeader(param.region());
      PrintBody(param.region(), indent);
    }
  }
  const bool named = !options_.brief && !graph_.name(node).empty();
  Append(out_, ')', named ? " @ " + PrintString(graph_.name(node)) : "");
}

std::string GraphPrinter::Operand(const OpDef& op, const ArgDef& arg, ValueId operand,
                                  bool one_line) const {
  if (!operand) return "none";
  if (!IsInline(operand, one_line))
    return one_line ? OperandText(operand) : PrintName(names_[operand]);
  // A plain list will do where it can only be read as I64.
  const Tensor& tensor = *graph_.constant(operand);
  const bool only_i64 =
      arg.type_var >= 0 &&
      op.type_vars[arg.type_var].In(op.dialect->DefaultVersion()) == DTypeBit(DType::kI64);
  const bool plain =
      only_i64 && arg.kind == ArgKind::kInts && tensor.dtype() == DType::kI64 && tensor.rank() == 1;
  return plain ? PrintParam(ToNested(tensor), arg.kind, options_.brief) : Constant(operand);
}

bool GraphPrinter::IsPredefined(ValueId value) const {
  return options_.is_predefined && options_.is_predefined(value, names_[value]);
}

bool GraphPrinter::IsInline(ValueId value, bool one_line) const {
  const Tensor* tensor = graph_.constant(value);
  if (tensor == nullptr || tensor->size() > kMaxInlineElements) return false;
  if (one_line) return true;
  const UseId use = graph_.value(value).first_use;
  if (!use || graph_.use(use).next || IsPredefined(value)) return false;
  const NodeId user = graph_.use(use).user;
  return !graph_.IsExit(user) && graph_.node(user).region == graph_.value(value).region;
}

std::string GraphPrinter::TensorText(const Tensor& tensor,
                                     const std::optional<Quantization>& q) const {
  const std::string elements = options_.elements ? options_.elements(tensor) : "";
  if (elements.empty()) return PrintTensor(tensor, q, options_.brief);
  Type type = tensor.type();
  type.quantization = q;
  return Cat(PrintType(type), '(', elements, ')');
}

std::string GraphPrinter::Constant(ValueId value) const {
  return TensorText(*graph_.constant(value), graph_.declared_type(value).quantization);
}

std::string GraphPrinter::Typed(ValueId value, bool with_type) const {
  if (graph_.value(value).kind == ValueKind::kAbsent) return "_";
  const bool has_type = with_type && graph_.value(value).declared_type != TypeId(0);
  return PrintName(names_[value]) + (has_type ? ": " + PrintType(graph_.declared_type(value)) : "");
}

std::string PrintGraph(const Graph& graph, const PrintOptions& options) {
  GraphPrinter printer(graph, {.brief = options.brief});
  std::string text = Cat("target ", graph.dialect().name, '\n');
  for (const RegionId region : TopRegions(graph))
    Append(text, '\n', printer.RegionText(region, ""), '\n');
  return text;
}

}  // namespace graft
