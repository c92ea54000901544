#include "tools/extract/extract.h"

#include <map>
#include <set>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>

#include "engine/analysis/facts.h"
#include "engine/ir/copier.h"
#include "engine/ir/names.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"
#include "formats/table/table.h"

namespace graft {
namespace {

using NodeSet = absl::flat_hash_set<NodeId>;

// The node's operands, and what its subgraphs capture.
std::vector<ValueId> ValuesTakenBy(const Graph& graph, NodeId node) {
  std::vector<ValueId> taken;
  for (const NodeId user : NodesWithin(graph, node)) {
    for (const ValueId value : graph.Operands(user)) {
      if (!value) continue;
      const NodeId owner = graph.region(graph.value(value).region).owner;
      if (graph.AncestorIn(graph.node(node).region, owner) != node) taken.push_back(value);
    }
  }
  return taken;
}

std::vector<NodeId> InOrder(const Graph& graph, RegionId region, const NodeSet& nodes) {
  std::vector<NodeId> ordered = OrderedNodes(graph, region);
  std::erase_if(ordered, [&](NodeId node) { return !nodes.contains(node); });
  return ordered;
}

// The functions that the nodes call, directly or not.
std::set<RegionId> FunctionsFor(const Graph& graph, std::vector<NodeId> nodes) {
  std::vector<RegionId> functions = TopRegions(graph);
  std::erase(functions, Graph::kMain);
  std::set<RegionId> called;
  while (!nodes.empty()) {
    const OpDef& op = graph.op(nodes.back());
    nodes.pop_back();
    // TFLite's are named by their indices, which hold only if none is left out.
    const bool by_index = std::ranges::any_of(op.args, [](const ArgDef& arg) {
      return arg.kind != ArgKind::kGraph && absl::StrContains(arg.name, "subgraph");
    });
    for (const RegionId id : functions) {
      const Region& function = graph.region(id);
      const bool by_name = function.name == op.name && function.domain == op.domain;
      if ((by_index || (by_name && !op.declared())) && called.insert(id).second)
        std::ranges::copy(NodesWithin(graph, id), std::back_inserter(nodes));
    }
  }
  return called;
}

class Extractor {
 public:
  Extractor(Graph& graph, std::span<const NodeId> piece)
      : graph_(graph),
        facts_(graph),
        names_(graph),
        region_(graph.node(piece[0]).region),
        piece_(piece.begin(), piece.end()),
        out_(graph.shared_catalog(), &graph.dialect()),
        copier_(graph, out_, /*with_types=*/true) {}

  absl::StatusOr<Graph> Extract() {
    GrowToKnownTypes();
    CopyHeader();
    const std::vector<NodeId> nodes = InOrder(graph_, region_, piece_);
    std::vector<NodeId> all;
    absl::flat_hash_set<ValueId> seen;
    for (const NodeId node : nodes) {
      for (const ValueId value : ValuesTakenBy(graph_, node)) {
        if (!piece_.contains(graph_.value(value).producer) && seen.insert(value).second)
          GRAFT_TRY(BringIn(value));
      }
      copier_.CopyNode(node, Graph::kMain);
      std::ranges::copy(NodesWithin(graph_, node), std::back_inserter(all));
    }
    GRAFT_TRY(SetOutputs(nodes));
    for (const RegionId function : FunctionsFor(graph_, all)) copier_.CopyRegion(function, {});
    return std::move(out_);
  }

 private:
  const Type& TypeOf(ValueId value) {
    facts_.budget().Renew();
    return facts_.TypeOf(value);
  }

  // A sequence or a resource can hardly be given, and a computed shape has only one right value.
  void GrowToKnownTypes() {
    for (std::vector<NodeId> rim = InOrder(graph_, region_, piece_); !rim.empty();) {
      const NodeId node = rim.back();
      rim.pop_back();
      for (const ValueId value : ValuesTakenBy(graph_, node)) {
        const NodeId producer = graph_.value(value).producer;
        if (!producer || graph_.value(value).region != region_) continue;
        const Type& type = TypeOf(value);
        const bool known = type.dtype != DType::kUnknown && type.dtype != DType::kOther &&
                           type.has_rank() && !type.elements &&
                           graph_.node(producer).num_operands > 0;
        if (!known && piece_.insert(producer).second) rim.push_back(producer);
      }
    }
  }

  void CopyHeader() {
    RegionId top = region_;
    while (graph_.region(top).parent) top = graph_.region(top).parent;
    Region& main = out_.mutable_region(Graph::kMain);
    main.versions = graph_.region(top).versions;
    for (const auto& entry : graph_.region(Graph::kMain).versions) {
      if (std::ranges::count(main.versions, entry.first, &std::pair<std::string, int>::first) == 0)
        main.versions.push_back(entry);
    }
    for (const auto& [key, text] : graph_.region(Graph::kMain).properties) {
      if (NativeFormatOf(graph_.dialect()).piece_keeps(key, text))
        main.properties.emplace_back(key, text);
    }
  }

  // A size that inference made up or computed gets a name, so that equal ones stay equal.
  Type Nameable(const Type& inferred, bool adds_names) {
    Type type = Storable(inferred);
    for (int i = 0; type.has_rank() && i < type.rank(); ++i) {
      const Dim& dim = (*inferred.shape)[i];
      if (dim.is_number() || dim.is_unknown() || dim == (*type.shape)[i]) continue;
      auto known = std::ranges::find(sizes_, dim);
      if (known == sizes_.end() && adds_names) known = sizes_.insert(known, dim);
      (*type.shape)[i] =
          known == sizes_.end() ? Dim() : Dim::Symbol(Cat("size_", known - sizes_.begin() + 1));
    }
    type.elements.reset();
    return type;
  }

  absl::Status BringIn(ValueId value) {
    if (graph_.constant(value) != nullptr) {
      copier_.CopyConstant(value, Graph::kMain);
      return absl::OkStatus();
    }
    const Type& type = TypeOf(value);
    if (type.dtype == DType::kUnknown && NativeFormatOf(graph_.dialect()).needs_port_dtypes)
      return Invalid("the piece takes `", names_[value], "`, whose element type is not known");
    const Tensor* fallback = graph_.input_default(value);
    copier_.Map(value, out_.AddInput(Graph::kMain, names_[value], Nameable(type, true),
                                     fallback ? std::optional(*fallback) : std::nullopt));
    return absl::OkStatus();
  }

  bool IsUsedOutside(ValueId value) const {
    for (const NodeId user : graph_.users(value)) {
      if (!piece_.contains(graph_.AncestorIn(region_, user))) return true;
    }
    return false;
  }

  absl::Status SetOutputs(const std::vector<NodeId>& nodes) {
    std::vector<Port> ports;
    std::vector<ValueId> values;
    for (const NodeId node : nodes) {
      for (const ValueId value : graph_.outputs(node)) {
        if (graph_.value(value).kind == ValueKind::kAbsent) continue;
        const ValueId copy = copier_.CopyOf(value);
        out_.SetName(copy, names_[value]);
        if (!IsUsedOutside(value) && graph_.is_used(node)) continue;
        const Type type = Nameable(TypeOf(value), false);
        if (type.dtype == DType::kUnknown && NativeFormatOf(graph_.dialect()).needs_port_dtypes) {
          if (node != nodes.back()) continue;
          return Invalid("the piece gives `", names_[value], "`, whose element type is not known");
        }
        out_.SetDeclaredType(copy, out_.Intern(type));
        ports.push_back({std::string(names_[value]), type});
        values.push_back(copy);
      }
    }
    out_.SetOutputs(Graph::kMain, std::move(ports), values);
    return absl::OkStatus();
  }

  const Graph& graph_;
  Facts facts_;
  const ValueNames names_;
  RegionId region_;
  NodeSet piece_;
  Graph out_;
  Copier copier_;
  std::vector<Dim> sizes_;
};

}  // namespace

absl::StatusOr<std::vector<NodeId>> ChoosePiece(const Graph& graph, std::span<const NodeId> roots,
                                                int64_t depth, std::span<const NodeId> cuts) {
  if (roots.empty() || depth < 1) return Invalid("a piece has at least one node");
  const RegionId region = graph.node(roots[0]).region;
  for (const NodeId root : roots) {
    if (graph.node(root).region != region) {
      return Invalid(graph.Describe(roots[0]), " and ", graph.Describe(root),
                     " lie in different graphs");
    }
  }
  NodeSet piece(roots.begin(), roots.end());
  std::map<NodeId, bool> met;
  for (const NodeId cut : cuts) met[cut] = false;
  std::vector<NodeId> rim(roots.begin(), roots.end());
  for (int64_t level = 1; !rim.empty(); ++level) {
    for (const NodeId node : std::exchange(rim, {})) {
      for (const ValueId value : ValuesTakenBy(graph, node)) {
        const NodeId producer = graph.value(value).producer;
        if (!producer || graph.node(producer).region != region) continue;
        if (met.contains(producer))
          met[producer] = true;
        else if (level < depth && piece.insert(producer).second)
          rim.push_back(producer);
      }
    }
  }
  for (const auto& [cut, is_met] : met) {
    if (!is_met) return Invalid("the piece does not reach ", graph.Describe(cut));
  }
  return InOrder(graph, region, piece);
}

absl::StatusOr<Graph> ExtractGraph(Graph& graph, std::span<const NodeId> piece) {
  if (piece.empty()) return Invalid("a piece has at least one node");
  return Extractor(graph, piece).Extract();
}

}  // namespace graft
