#include "engine/analysis/structure.h"

#include <cmath>
#include <map>

#include <absl/hash/hash.h>

#include "engine/analysis/facts.h"
#include "engine/ir/order.h"
#include "engine/ir/pieces.h"
#include "engine/ir/regions.h"

namespace graft {
namespace {

using Kind = Datum::Kind;
using List = Numbering::List;
using Vertex = Structure::Vertex;

// A number is never negative, so these stand for nothing else.
enum Marker : int8_t { kNothing = -1, kComputed = -2, kListOfData = -3, kSubgraph = -4 };

// Both hold floats.
bool EqualUpToRounding(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  const double tolerance = std::max(1e-6, Epsilon(a.dtype()));
  for (int64_t i = 0; i < a.size(); ++i) {
    const double x = a.GetDouble(i);
    const double y = b.GetDouble(i);
    const bool close = std::isfinite(y) && std::abs(x - y) <= tolerance * std::abs(y);
    if (x != y && !close && !(std::isnan(x) && std::isnan(y))) return false;
  }
  return true;
}

// Adds the vertices of a graph to its structure.
class Describer {
 public:
  Describer(Graph& graph, Numbering& numbering, Structure& out)
      : graph_(graph),
        numbering_(numbering),
        options_(numbering.options()),
        vertices_(out.vertices),
        producers_(graph.value_limit(), -1) {
    if (!options_.spelling) facts_.emplace(graph);
    vertices_.reserve(graph.node_count() + graph.region(Graph::kMain).inputs.size() +
                      graph.region(Graph::kMain).ports.size() + 1);
    for (const RegionId id : TopRegions(graph)) {
      const Region& region = graph.region(id);
      const bool named = id != Graph::kMain && options_.declarations;
      scope_ = numbering_.OfText(
          named ? Cat("function ", region.domain.size(), ' ', region.domain, region.name)
                : "graph");
      Vertex top = {.kind = Vertex::kTop, .region = id, .op = scope_};
      const int contents = AddRegion(id, 0, 0, top);
      out.tops.push_back(Add(std::move(top), {contents}));
    }
  }

 private:
  // `contents` has what AddRegion returned for each region that the vertex holds.
  int Add(Vertex vertex, const List& contents = {}) {
    List label;
    for (const Structure::Argument& argument : vertex.arguments) label.push_back(argument.resolved);
    if (vertex.node && graph_.op(vertex.node).commutative)
      std::sort(label.begin(), label.end() - graph_.op(vertex.node).num_params());
    label.insert(label.end(), {vertex.op, vertex.extras});
    vertex.label = numbering_.OfList(label);

    List above;
    for (const auto& [source, output, slot, quantization] : vertex.sources)
      above.push_back(numbering_.OfList({vertices_[source].above, output, slot, quantization}));
    std::ranges::sort(above);
    above.insert(above.end(), contents.begin(), contents.end());
    above.insert(above.end(), {vertex.label, vertex.position, scope_});
    vertex.above = numbering_.OfList(above);
    vertices_.push_back(std::move(vertex));
    return static_cast<int>(vertices_.size()) - 1;
  }

  // Returns a number for the set of the region's nodes. `param` is the holder's parameter.
  int AddRegion(RegionId id, int depth, int param, Vertex& holder) {
    const Region& region = graph_.region(id);
    // The holder's slots for inputs and outputs lie below those of its operands.
    const auto hold = [&](Vertex end) {
      const int slot = -1 - numbering_.OfList({end.kind, end.position, param});
      holder.sources.push_back({Add(std::move(end)), 0, slot});
      return holder.sources.back().vertex;
    };
    for (int i = 0; i < region.inputs.size(); ++i) {
      producers_[region.inputs[i].index] = hold({.kind = Vertex::kInput,
                                                 .region = id,
                                                 .position = i,
                                                 .op = numbering_.OfText(Cat("input ", depth)),
                                                 .extras = OfInput(region.inputs[i])});
    }
    List nodes;
    for (const NodeId node : OrderedNodes(graph_, id)) {
      if (!options_.renaming_identities && OnlyRenames(node)) {
        const ValueId original = Unrenamed(graph_.operand(node, 0));
        renamed_[graph_.output(node, 0)] = original;
        continue;
      }
      AddNode(node, depth);
      if (options_.regions_of_unused_nodes) nodes.push_back(vertices_.back().above);
    }
    for (int i = 0; i < region.ports.size(); ++i) {
      Vertex output = {.kind = Vertex::kOutput,
                       .region = id,
                       .position = i,
                       .op = numbering_.OfText(Cat("output ", depth))};
      AddOperand(output, graph_.operand(region.exit, i), 0);
      hold(std::move(output));
    }
    std::ranges::sort(nodes);
    return numbering_.OfList(nodes);
  }

  void AddNode(NodeId node, int depth) {
    const OpDef& op = graph_.op(node);
    Vertex vertex = {.kind = Vertex::kNode, .region = graph_.node(node).region, .node = node};
    if (facts_) facts_->budget().Renew();
    const auto resolve = [&](int index) {
      if (!facts_ || !op.declared()) return;
      const Datum arg = facts_->Arg(node, index);
      if (!arg.is_unknown()) vertex.arguments.back().resolved = numbering_.OfDatum(arg);
    };
    const int given = static_cast<int>(graph_.node(node).num_operands);
    for (int i = 0; i < (options_.spelling ? given : std::max(given, op.num_operands)); ++i) {
      const ValueId operand = graph_.operand(node, i);
      AddOperand(vertex, operand, op.commutative ? 0 : i);
      // Resolving keeps only the elements, which would hide a declaration.
      const bool hides = options_.declarations && operand && QuantizationOf(operand);
      if (i < op.num_operands && op.args[i].kind != ArgKind::kAny && !hides) resolve(i);
    }
    List contents;
    for (int i = 0; i < op.num_params(); ++i) {
      const Datum param = graph_.params(node)[i];
      const int stored = numbering_.OfDatum(param);
      vertex.arguments.push_back({stored, stored});
      if (param.Is(Kind::kRegion)) {
        contents.push_back(AddRegion(param.region(), depth + 1, i, vertex));
      } else {
        resolve(op.num_operands + i);
      }
    }
    vertex.op = OfOperator(op);
    vertex.extras = OfResults(node, depth);
    const int index = Add(std::move(vertex), contents);
    for (const ValueId output : graph_.outputs(node)) producers_[output.index] = index;
  }

  void AddOperand(Vertex& vertex, ValueId value, int slot) {
    value = Unrenamed(value);
    int stored = kComputed;
    if (!value) {
      stored = numbering_.OfDatum(Datum());
    } else if (const Tensor* constant = graph_.constant(value)) {
      stored = numbering_.OfList(
          {numbering_.OfTensor(*constant), numbering_.OfQuantization(QuantizationOf(value))});
    } else {
      vertex.sources.push_back(
          {producers_[value.index],
           graph_.value(value).producer ? static_cast<int>(graph_.output_index(value)) : 0, slot,
           options_.declarations ? kNothing : numbering_.OfQuantization(QuantizationOf(value))});
    }
    vertex.arguments.push_back({stored, stored});
  }

  int OfOperator(const OpDef& op) {
    const auto [entry, is_new] = operators_.try_emplace(&op);
    if (!is_new) return entry->second;
    List parts = {numbering_.OfText("node " + op.QualifiedName())};
    for (int i = 0; !op.declared() && i < op.num_params(); ++i)
      parts.push_back(numbering_.OfText(op.param(i).name));
    return entry->second = numbering_.OfList(parts);
  }

  int OfResults(NodeId node, int depth) {
    if (!options_.declarations) return kNothing;
    List parts = {depth,
                  options_.spelling ? static_cast<int>(graph_.node(node).num_outputs) : kNothing};
    for (const ValueId output : graph_.outputs(node)) {
      if (graph_.value(output).kind == ValueKind::kAbsent) continue;
      const Type& type = graph_.declared_type(output);
      const bool typed = options_.quantized_types && type.quantization;
      parts.insert(parts.end(), {static_cast<int>(graph_.output_index(output)),
                                 numbering_.OfQuantization(type.quantization),
                                 typed ? static_cast<int>(type.dtype) : kNothing});
    }
    return numbering_.OfList(parts);
  }

  int OfInput(ValueId input) {
    // The types of a subgraph's or a function's inputs follow from what they are given.
    const bool of_model = graph_.value(input).region == Graph::kMain;
    if (!options_.declarations || !(of_model || options_.spelling)) return kNothing;
    const Type type = Storable(graph_.declared_type(input));
    const Tensor* fallback = graph_.input_default(input);
    List parts = {static_cast<int>(type.dtype), numbering_.OfText(type.opaque), type.has_rank(),
                  numbering_.OfQuantization(type.quantization),
                  fallback != nullptr ? numbering_.OfTensor(*fallback) : kNothing};
    for (Dim dim : type.shape.value_or(Dims())) {
      // Symbols go by the order in which they first appear.
      if (dim.symbol() != nullptr && !options_.spelling)
        dim = Dim::Symbol(Cat(symbols_.try_emplace(*dim.symbol(), symbols_.size()).first->second));
      parts.push_back(numbering_.OfDatum(Datum::Of(dim)));
    }
    return numbering_.OfList(parts);
  }

  const std::optional<Quantization>& QuantizationOf(ValueId value) const {
    return graph_.declared_type(value).quantization;
  }

  bool OnlyRenames(NodeId node) const {
    if (&graph_.op(node) != graph_.dialect().identity || !graph_.IsOutput(graph_.output(node, 0)))
      return false;
    const ValueId operand = graph_.operand(node, 0);
    const std::optional<Quantization>& own = QuantizationOf(graph_.output(node, 0));
    if (own && own != QuantizationOf(operand)) return false;
    const Value& value = graph_.value(operand);
    return value.kind == ValueKind::kInput || value.region != graph_.node(node).region ||
           graph_.IsOutput(operand);
  }

  ValueId Unrenamed(ValueId value) const {
    const auto found = renamed_.find(value);
    return found != renamed_.end() ? found->second : value;
  }

  const Graph& graph_;
  Numbering& numbering_;
  const StructureOptions& options_;
  std::optional<Facts> facts_;  // They resolve arguments, unless spelling counts.
  std::vector<Vertex>& vertices_;
  int scope_ = 0;               // The main graph or the function that is being described.
  std::vector<int> producers_;  // The vertex of each value.
  absl::flat_hash_map<ValueId, ValueId> renamed_;  // The operand of each identity that is skipped.
  absl::flat_hash_map<const OpDef*, int> operators_;
  std::map<std::string, int> symbols_;
};

// Returns the first node of `own` for which `other` has none left.
NodeId FirstUnpaired(const Structure& own, const Structure& other) {
  absl::flat_hash_map<int, int> left;
  for (const Vertex& vertex : other.vertices) ++left[vertex.above];
  for (const Vertex& vertex : own.vertices) {
    if (vertex.node && left[vertex.above]-- == 0) return vertex.node;
  }
  return {};
}

}  // namespace

int Numbering::OfList(const List& list) {
  for (auto hash = static_cast<uint32_t>(absl::HashOf(list));; ++hash) {
    const auto [entry, is_new] = list_places_.try_emplace(hash, lists_.size());
    if (is_new) {
      lists_.insert(lists_.end(), {count_, static_cast<int>(list.size())});
      lists_.insert(lists_.end(), list.begin(), list.end());
      return count_++;
    }
    const int* known = &lists_[entry->second];
    if (std::ranges::equal(std::span(known + 2, known[1]), list)) return known[0];
  }
}

int Numbering::OfDatum(const Datum& datum) {
  const auto scalar = [this](Kind kind, int64_t bits) {
    return Number(scalars_, std::pair(kind, bits));
  };
  if (datum.Is(Kind::kTensor)) return OfTensor(datum.tensor());
  if (datum.Is(Kind::kRegion)) return kSubgraph;
  if (datum.Is(Kind::kList)) {
    List items = {kListOfData};
    for (const Datum& item : datum.list()) items.push_back(OfDatum(item));
    return OfList(items);
  }
  if (datum.Is(Kind::kFloat)) {
    const double real = datum.as_double();
    const bool is_whole =
        std::abs(real) < 0x1p53 && real == std::trunc(real) && !(real == 0 && std::signbit(real));
    if (is_whole && !options_.exact_numbers) return scalar(Kind::kInt, static_cast<int64_t>(real));
    return scalar(Kind::kFloat, std::isnan(real) ? -1 : std::bit_cast<int64_t>(real));
  }
  if (datum.is_none() || datum.Is(Kind::kInt) || datum.Is(Kind::kBool))
    return scalar(datum.kind(), datum.as_int());
  const bool is_text = datum.Is(Kind::kString) || datum.Is(Kind::kOpaque);
  return scalar(datum.kind(), OfText(is_text ? std::string(datum.text()) : datum.ToString()));
}

int Numbering::OfTensor(const Tensor& tensor) {
  const bool rounds = !options_.exact_numbers && IsFloat(tensor.dtype());
  const uint64_t hash = tensor.dtype() == DType::kString
                            ? absl::HashOf(tensor.strings())
                            : absl::HashOf(tensor.shape(), rounds ? 0 : HashOfEnds(tensor));
  std::vector<std::pair<Tensor, int>>& candidates = tensors_[hash];
  for (const auto& [other, number] : candidates) {
    if (rounds ? EqualUpToRounding(tensor, other) : tensor == other) return number;
  }
  return candidates.emplace_back(tensor, count_++).second;
}

int Numbering::OfQuantization(const std::optional<Quantization>& quantization) {
  if (!quantization) return kNothing;
  // Bits are compared, so that a scale of NaN equals itself.
  const auto bits = [this](const auto& numbers) {
    return OfText({reinterpret_cast<const char*>(numbers.data()), std::span(numbers).size_bytes()});
  };
  return OfList({bits(quantization->scales), bits(quantization->zero_points),
                 OfDatum(Datum::Int(quantization->axis))});
}

Structure::Structure(Graph& graph, Numbering& numbering) {
  const Describer describer(graph, numbering, *this);
}

std::optional<std::string> StructuralDifference(Graph& found, Graph& wanted,
                                                const StructureOptions& options) {
  Numbering numbering(options);
  const Structure of_found(found, numbering);
  const Structure of_wanted(wanted, numbering);
  const auto same = [&](int a, int b) {
    return of_found.vertices[a].above == of_wanted.vertices[b].above;
  };
  const bool same_tops = std::ranges::equal(of_found.tops, of_wanted.tops, same);
  if (same_tops && options.regions_of_unused_nodes) return std::nullopt;
  const NodeId extra = FirstUnpaired(of_found, of_wanted);
  const NodeId missing = FirstUnpaired(of_wanted, of_found);
  if (extra && missing)
    return Cat("found ", found.Describe(extra), " where ", wanted.Describe(missing),
               " was expected");
  if (extra) return Cat(found.Describe(extra), " was not expected");
  if (missing) return Cat(wanted.Describe(missing), " is missing");
  if (!same_tops) return "the inputs or outputs differ";
  return std::nullopt;
}

}  // namespace graft
