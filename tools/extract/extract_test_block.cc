// A piece of a model as a `test` block.
#include "dsl/graph/graph_printer.h"
#include "dsl/graph/literal_printer.h"
#include "engine/analysis/facts.h"
#include "engine/ir/order.h"
#include "tools/extract/extract.h"
#include "tools/extract/short_names.h"

namespace graft {
namespace {

// Made-up elements for a constant that is too long to read. A variance must stay positive and an
// index in range, so where those are possible one of the elements fills it.
std::string StandIn(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (!IsNumeric(dtype) || tensor.size() <= (IsFloat(dtype) ? 8 : 64)) return "";
  bool has_negative = false;
  bool varies = false;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    has_negative |= tensor.GetDouble(i) < 0;
    varies |= tensor.GetDouble(i) != tensor.GetDouble(0);
  }
  if (varies && (BitWidth(dtype) == 8 || (IsFloat(dtype) && has_negative))) return "random";
  if (!IsFloat(dtype)) return Cat(tensor.GetInt(0));
  return PrintParam(Datum::Float(tensor.GetDouble(0)),
                    dtype == DType::kF64 ? ArgKind::kAny : ArgKind::kFloat, false);
}

void ShortenNames(Graph& graph, RegionId id, ShortNames& names) {
  Region& region = graph.mutable_region(id);
  region.name.clear();
  region.properties.clear();
  for (const ValueId input : region.inputs) graph.SetName(input, names.Make("x"));
  for (const ValueId constant : region.constants) {
    const UseId use = *graph.uses(constant).begin();
    const NodeId user = graph.use(use).user;
    const ArgDef* arg = graph.op(user).OperandAt(static_cast<int>(graph.operand_index(use)));
    const bool tells = arg != nullptr && arg->name.size() > 1 && !arg->variadic;
    graph.SetName(constant, names.Make(tells ? arg->name : "w"));
  }
  for (const NodeId node : OrderedNodes(graph, id)) {
    graph.SetName(node, "");
    for (const ValueId output : graph.outputs(node))
      graph.SetName(output, names.Make(graph.op(node).name));
    for (const RegionId subgraph : graph.Subgraphs(node)) ShortenNames(graph, subgraph, names);
  }
  for (uint32_t i = 0; i < region.ports.size(); ++i)
    region.ports[i].name = graph.name(graph.operand(region.exit, i));
}

// Only the types that inference cannot find are worth reading.
void DropInferableTypes(Graph& graph) {
  graph.TrustDeclarations();  // A test block does.
  Facts facts(graph);
  for (const NodeId node : OrderedNodes(graph, Graph::kMain)) {
    for (const ValueId value : graph.outputs(node)) {
      const TypeId declared = graph.value(value).declared_type;
      if (graph.type(declared).quantization) continue;
      facts.budget().Renew();
      const Type known = Storable(facts.TypeOf(value));
      graph.SetDeclaredType(value, TypeId(0));
      facts.Forget(node);
      if (Storable(facts.TypeOf(value)) == known) continue;
      graph.SetDeclaredType(value, declared);
      facts.Forget(node);
    }
  }
  Region& main = graph.mutable_region(Graph::kMain);
  for (uint32_t i = 0; i < main.ports.size(); ++i)
    main.ports[i].type = graph.declared_type(graph.operand(main.exit, i));
}

}  // namespace

std::string TestBlock(Graph graph, std::string_view name) {
  ShortNames names;
  ShortenNames(graph, Graph::kMain, names);
  DropInferableTypes(graph);
  return Cat("test ", PrintString(name), " {\n  target ", graph.dialect().name, "\n  ",
             GraphPrinter(graph, {.elements = StandIn}).RegionText(Graph::kMain, "  "),
             "\n  expect unchanged\n}\n");
}

}  // namespace graft
