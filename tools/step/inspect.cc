#include "tools/step/inspect.h"

#include <cmath>

#include "engine/analysis/facts.h"
#include "tools/describe/describe.h"
#include "tools/describe/find_node.h"
#include "tools/describe/value_labels.h"

namespace graft {
namespace {

constexpr int64_t kShownElements = 32;
constexpr size_t kShownUses = 8;

std::string FirstElements(const Graph& graph, const Tensor& tensor) {
  std::vector<std::string> items;
  for (int64_t i = 0; i < std::min(tensor.size(), kShownElements); ++i) {
    const Datum element = ElementOf(tensor, i);
    items.push_back(element.is_unknown() ? "?" : Describe(graph, element));
  }
  if (tensor.size() > kShownElements)
    items.push_back(Cat("and ", tensor.size() - kShownElements, " more"));
  return Cat('(', Join(items), ')');
}

std::string Uses(const Graph& graph, ValueId value) {
  std::vector<UseId> uses = graph.uses(value).ToVector();
  if (uses.empty()) return "nothing";
  std::ranges::sort(uses);
  const auto shown = std::span(uses).first(std::min(uses.size(), kShownUses));
  const std::string list = Join(shown, ", ", [&](UseId use) {
    const NodeId user = graph.use(use).user;
    if (NodeName(graph, user).empty() && graph.node(user).num_outputs > 0)
      return Cat(graph.op(user).name, ' ', ValueLabels(graph).Label(graph.output(user, 0)));
    if (!graph.IsExit(user)) return graph.Describe(user);
    const Node& exit = graph.node(user);
    return Cat("the output `", graph.region(exit.region).ports[graph.operand_index(use)].name, '`');
  });
  return uses.size() > kShownUses ? Cat(list, ", and ", uses.size() - kShownUses, " more") : list;
}

}  // namespace

absl::StatusOr<ValueId> FindValue(const Graph& graph, std::string_view name) {
  for (const ValueId value : graph.AllValueIds()) {
    if (name.empty() || graph.value(value).erased) continue;
    if (graph.name(value) == name || (name[0] == '%' && name == Cat('%', value.index)))
      return value;
  }
  GRAFT_ASSIGN(const NodeId node, FindNode(graph, name));
  if (graph.node(node).num_outputs == 0) return Invalid(graph.Describe(node), " has no results");
  return graph.output(node, 0);
}

std::string InspectValue(Graph& graph, ValueId value, const RewriteOptions& options) {
  Facts facts(graph, options.assumed);
  const ValueLabels labels(graph);
  const Type& type = facts.TypeOf(value);
  std::string text = Cat(labels.Label(value), ": ", type.ToString());
  if (const Range range = facts.RangeOf(value);
      std::isfinite(range.min) || std::isfinite(range.max))
    Append(text, " within ", Describe(Range{range.min + 0.0, range.max + 0.0}));  // Never -0.
  if (const Tensor* constant = graph.constant(value)) {
    Append(text, "\n  a constant: ", FirstElements(graph, *constant));
  } else if (const NodeId node = graph.value(value).producer) {
    Append(text, "\n  ", labels.NodeLine(node));
    if (type.elements) Append(text, "\n  holds ", Describe(graph, Datum::Of(*type.elements)));
  } else if (const Tensor* fallback = graph.input_default(value)) {
    Append(text, "\n  an input, by default ", FirstElements(graph, *fallback));
  } else {
    text += "\n  an input";
  }
  return Cat(text, "\n  used by ", Uses(graph, value), '\n');
}

}  // namespace graft
