#include "tools/diff/outline.h"

#include <map>
#include <ranges>

#include "dsl/graph/literal_printer.h"
#include "engine/analysis/facts.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"
#include "tools/describe/find_node.h"

namespace graft {
namespace {

using Vertex = Outline::Vertex;

class Outliner {
 public:
  Outliner(Graph& graph, Interner& interner, Outline& out)
      : graph_(graph),
        facts_(graph),
        interner_(interner),
        vertices_(out.vertices),
        computed_(interner.OfText("computed")),
        producers_(graph.value_limit(), -1) {
    for (const RegionId id : TopRegions(graph)) {
      const Region& region = graph.region(id);
      Vertex top = {.kind = Vertex::kTop, .region = id, .name = region.name};
      top.op = interner.OfText(
          id == Graph::kMain ? "graph" : Cat("function ", PrintString(region.domain), region.name));
      scope_ = top.op;
      AddRegion(id, 0, top);
      out.tops.push_back(Add(std::move(top)));
    }
    for (Vertex& vertex : std::views::reverse(vertices_)) {
      std::vector<int> below;
      for (const Outline::Edge& use : vertex.users)
        below.push_back(interner.OfList({vertices_[use.vertex].whole, use.output, use.slot}));
      std::ranges::sort(below);
      below.push_back(vertex.above);
      vertex.whole = interner.OfList(std::move(below));
    }
  }

 private:
  int Add(Vertex vertex) {
    const int index = static_cast<int>(vertices_.size());
    std::vector<int> label;
    for (const Outline::Argument& argument : vertex.arguments) label.push_back(argument.resolved);
    if (vertex.node && graph_.op(vertex.node).commutative)
      std::sort(label.begin(), label.end() - graph_.op(vertex.node).num_params());
    label.insert(label.end(), {vertex.op, vertex.extras});
    vertex.label = interner_.OfList(std::move(label));

    std::vector<int> above;
    for (const auto& [source, output, slot] : vertex.sources) {
      above.push_back(interner_.OfList({vertices_[source].above, output, slot}));
      vertices_[source].users.push_back({index, output, slot});
    }
    std::ranges::sort(above);
    above.insert(above.end(), {vertex.label, vertex.position, scope_});
    vertex.above = interner_.OfList(std::move(above));
    vertices_.push_back(std::move(vertex));
    return index;
  }

  int OfQuantization(ValueId value) {
    const Type& type = graph_.declared_type(value);
    return interner_.OfText(
        type.quantization ? PrintType({.dtype = type.dtype, .quantization = type.quantization})
                          : "");
  }

  // Symbols go by the order in which they first appear.
  int OfInputType(ValueId input) {
    Type type = graph_.declared_type(input);
    for (int i = 0; type.has_rank() && i < type.rank(); ++i) {
      Dim& dim = (*type.shape)[i];
      if (dim.symbol() != nullptr)
        dim = Dim::Symbol(Cat(symbols_.try_emplace(*dim.symbol(), symbols_.size()).first->second));
    }
    const Tensor* fallback = graph_.input_default(input);
    return interner_.OfList({interner_.OfText(PrintType(type)),
                             fallback != nullptr ? interner_.OfTensor(*fallback) : -1});
  }

  void AddOperand(Vertex& vertex, ValueId value, int slot) {
    int stored = computed_;
    if (!value) {
      stored = interner_.OfDatum(Datum());
    } else if (const Tensor* constant = graph_.constant(value)) {
      stored = interner_.OfList({interner_.OfTensor(*constant), OfQuantization(value)});
    } else {
      const bool is_result = static_cast<bool>(graph_.value(value).producer);
      vertex.sources.push_back({producers_[value.index],
                                is_result ? static_cast<int>(graph_.output_index(value)) : 0,
                                slot});
    }
    vertex.arguments.push_back({stored, stored});
  }

  // The holder's slots for them lie below those of its operands.
  void AddRegion(RegionId id, int depth, Vertex& holder) {
    const Region& region = graph_.region(id);
    const auto hold = [&](Vertex end) {
      const int slot = -1 - interner_.OfList({end.kind, end.position, ParamIndex(id)});
      holder.sources.push_back({Add(std::move(end)), 0, slot});
      return holder.sources.back().vertex;
    };
    for (int i = 0; i < region.inputs.size(); ++i) {
      const ValueId input = region.inputs[i];
      // The types of other inputs follow from what they are given.
      producers_[input.index] = hold({.kind = Vertex::kInput,
                                      .region = id,
                                      .position = i,
                                      .name = graph_.name(input),
                                      .op = interner_.OfText(Cat("input ", depth)),
                                      .extras = id == Graph::kMain ? OfInputType(input) : 0});
    }
    for (const NodeId node : OrderedNodes(graph_, id)) AddNode(node, depth);
    for (int i = 0; i < region.ports.size(); ++i) {
      Vertex output = {.kind = Vertex::kOutput,
                       .region = id,
                       .position = i,
                       .name = region.ports[i].name,
                       .op = interner_.OfText(Cat("output ", depth))};
      AddOperand(output, graph_.operand(region.exit, i), 0);
      hold(std::move(output));
    }
  }

  int ParamIndex(RegionId id) const {
    const NodeId owner = graph_.region(id).owner;
    if (!owner) return 0;
    const std::span<const Datum> params = graph_.params(owner);
    return static_cast<int>(std::ranges::find(params, Datum::Of(id)) - params.begin());
  }

  void AddNode(NodeId node, int depth) {
    facts_.budget().Renew();
    const OpDef& op = graph_.op(node);
    Vertex vertex = {.kind = Vertex::kNode,
                     .region = graph_.node(node).region,
                     .node = node,
                     .name = NodeName(graph_, node)};
    std::string what = Cat("node ", op.QualifiedName());
    const auto resolve = [&](int index) {
      const Datum arg = op.declared() ? facts_.Arg(node, index) : Datum::Unknown("");
      if (!arg.is_unknown()) vertex.arguments.back().resolved = interner_.OfDatum(arg);
    };
    for (int i = 0; i < std::max<int>(op.num_operands, graph_.node(node).num_operands); ++i) {
      const ValueId operand = graph_.operand(node, i);
      AddOperand(vertex, operand, op.commutative ? 0 : i);
      const bool quantized = operand && graph_.declared_type(operand).quantization;
      if (i < op.num_operands && op.args[i].kind != ArgKind::kAny && !quantized) resolve(i);
    }
    for (int i = 0; i < op.num_params(); ++i) {
      const Datum param = graph_.params(node)[i];
      const int stored = interner_.OfDatum(param);
      vertex.arguments.push_back({stored, stored});
      if (!op.declared()) Append(what, ' ', PrintString(op.param(i).name));
      if (param.Is(Datum::Kind::kRegion))
        AddRegion(param.region(), depth + 1, vertex);
      else
        resolve(op.num_operands + i);
    }
    vertex.op = interner_.OfText(what);
    std::vector<int> extras = {depth};
    for (uint32_t i = 0; i < graph_.node(node).num_outputs; ++i) {
      const ValueId output = graph_.output(node, i);
      producers_[output.index] = static_cast<int>(vertices_.size());
      if (graph_.value(output).kind != ValueKind::kAbsent)
        extras.insert(extras.end(), {static_cast<int>(i), OfQuantization(output)});
    }
    vertex.extras = interner_.OfList(std::move(extras));
    Add(std::move(vertex));
  }

  const Graph& graph_;
  Facts facts_;
  Interner& interner_;
  std::vector<Vertex>& vertices_;
  int computed_;
  int scope_ = 0;               // The main graph or the function that is being outlined.
  std::vector<int> producers_;  // By value.
  std::map<std::string, int> symbols_;
};

}  // namespace

int Interner::OfTensor(const Tensor& tensor) {
  kept_.push_back(tensor);
  const int data = tensor.dtype() == DType::kString
                       ? OfText(Join(tensor.strings(), "", PrintString))
                       : Number(data_, tensor.bytes());
  return OfList({OfText(PrintType(tensor.type())), data});
}

int Interner::OfDatum(const Datum& datum) {
  if (datum.Is(Datum::Kind::kTensor)) return OfTensor(datum.tensor());
  if (datum.Is(Datum::Kind::kRegion)) return OfText("subgraph");
  if (!datum.Is(Datum::Kind::kList)) return OfText("= " + PrintParam(datum, ArgKind::kAny, false));
  std::vector<int> items = {OfText("list")};
  for (const Datum& item : datum.list()) items.push_back(OfDatum(item));
  return OfList(std::move(items));
}

Outline::Outline(Graph& of, Interner& interner) : graph(of) {
  const Outliner outliner(of, interner, *this);
}

}  // namespace graft
