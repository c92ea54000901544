#include "tools/describe/describe.h"

#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "engine/ir/names.h"
#include "tools/describe/find_node.h"

namespace graft {

std::string Place::ToString() const { return name.empty() ? op : Cat(op, " `", name, '`'); }

namespace {

using Kind = Datum::Kind;

constexpr size_t kShownItems = 8;

// Most floats come from 32 bits, and would otherwise be shown with 17 digits.
std::string Number(double number) {
  const bool is_single =
      std::abs(number) <= std::numeric_limits<float>::max() && static_cast<float>(number) == number;
  return is_single ? Cat(static_cast<float>(number)) : Cat(number);
}

// "[0, 2]".
std::string Position(const Tensor& tensor, int64_t element) {
  std::vector<int64_t> index(tensor.shape().size());
  for (size_t axis = index.size(); axis-- > 0; element /= tensor.shape()[axis])
    index[axis] = element % tensor.shape()[axis];
  return Cat('[', Join(index), ']');
}

std::string Elements(const Tensor& tensor) {
  if (tensor.size() <= kShownItems) {
    std::vector<std::string> items;
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const Datum item = ElementOf(tensor, i);
      items.push_back(item.Is(Kind::kFloat) ? Number(item.as_double())
                      : item.is_unknown()   ? "?"
                                            : item.ToString());
    }
    return Cat('(', Join(items), ')');
  }
  if (!IsNumeric(tensor.dtype())) return "";
  Range range = {INFINITY, -INFINITY};
  int64_t zeros = 0;
  int64_t first_zero = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double element = tensor.GetDouble(i);
    range = {std::fmin(range.min, element), std::fmax(range.max, element)};
    if (element == 0 && zeros++ == 0) first_zero = i;
  }
  if (tensor.dtype() == DType::kBool) {
    return Cat(" with ", zeros, " false",
               zeros > 0 ? Cat(", the first at ", Position(tensor, first_zero)) : "");
  }
  if (range.min > range.max) return "(nan)";
  return range.min == range.max ? Cat('(', Number(range.min), ')')
                                : Cat(" within ", Describe(range));
}

std::string DescribeTensor(const Tensor& tensor, DType dtype) {
  Type type = tensor.type();
  if (dtype != DType::kUnknown) type.dtype = dtype;
  return type.ToString() + Elements(tensor);
}

}  // namespace

void NameTheNameless(Graph& graph) {
  std::vector<ValueId> nameless;
  for (const NodeId node : graph.Nodes()) {
    if (graph.node(node).num_outputs > 0 && NodeName(graph, node).empty())
      nameless.push_back(graph.output(node, 0));
  }
  if (nameless.empty()) return;
  const ValueNames printed(graph);
  for (const ValueId value : nameless) graph.SetName(value, printed[value]);
}

Place PlaceOf(const Graph& graph, NodeId node) {
  return {node, graph.op(node).name, std::string(NodeName(graph, node))};
}

std::string Describe(const Graph& graph, ValueId value) {
  if (!value) return "absent";
  const std::string name = graph.name(value).empty() ? "" : Cat(" `", graph.name(value), '`');
  if (const Tensor* constant = graph.constant(value)) {
    return Cat("the constant", name, name.empty() ? " " : " = ",
               DescribeTensor(*constant, DType::kUnknown));
  }
  const NodeId node = graph.value(value).producer;
  if (!node) return name.empty() ? "an unnamed input" : Cat("the input", name);
  const uint32_t output = graph.output_index(value);
  return Cat(output > 0 ? Cat("output ", output, " of ") : "", graph.Describe(node));
}

std::string Describe(const Graph& graph, UseId use) {
  const NodeId user = graph.use(use).user;
  const uint32_t position = graph.operand_index(use);
  const ArgDef* arg = graph.op(user).OperandAt(static_cast<int>(position));
  const bool has_name = arg != nullptr && !arg->variadic && !arg->name.empty();
  return Cat("operand ", has_name ? Cat('`', arg->name, '`') : Cat(position), " of ",
             graph.Describe(user));
}

std::string Describe(const Graph& graph, const Datum& datum) {
  switch (datum.kind()) {
    case Kind::kFloat:
      return Number(datum.as_double());
    case Kind::kList: {
      const auto shown = std::span(datum.list()).first(std::min(datum.list().size(), kShownItems));
      const size_t rest = datum.list().size() - shown.size();
      return Cat('[', Join(shown, ", ", [&](const Datum& item) { return Describe(graph, item); }),
                 rest > 0 ? Cat(", and ", rest, " more]") : "]");
    }
    case Kind::kTensor:
      return datum.value() && graph.constant(datum.value()) != nullptr
                 ? Describe(graph, datum.value())
                 : DescribeTensor(datum.tensor(), datum.natural_dtype());
    case Kind::kValue:
      return Describe(graph, datum.value());
    case Kind::kNode:
      return graph.Describe(datum.node());
    case Kind::kRange:
      return Describe(datum.range());
    default:
      return datum.ToString();
  }
}

std::string Describe(Range range) { return Cat(Number(range.min), "..", Number(range.max)); }

std::string ShellWord(std::string_view text) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-.,/:=").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  return Cat('\'', absl::StrReplaceAll(std::string(text), {{"'", "'\\''"}}), '\'');
}

std::string Quote(Span span) {
  constexpr size_t kMaxLength = 72;
  std::string text(span.text());
  std::ranges::replace_if(text, [](char c) { return absl::ascii_isspace(c); }, ' ');
  absl::RemoveExtraAsciiWhitespace(&text);
  if (const size_t cut = text.rfind(' ', kMaxLength);
      text.size() > kMaxLength && cut != std::string::npos) {
    text = text.substr(0, cut) + " …";
  }
  return Cat('`', text, '`');
}

}  // namespace graft
