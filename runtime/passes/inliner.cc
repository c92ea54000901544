#include "runtime/passes/inliner.h"

#include "engine/order.h"
#include "engine/regions.h"

namespace graft {
namespace {

class Copier {
 public:
  Copier(Graph& graph, const Resolutions& resolutions, bool with_types)
      : graph_(graph), resolutions_(resolutions), with_types_(with_types) {}

  void Map(ValueId original, ValueId copy) { copies_[original] = copy; }

  // Returns the copies of the outputs. Without a `rank`, each node has that of its original.
  std::vector<ValueId> CopyContent(RegionId from, RegionId to, std::optional<uint32_t> rank) {
    for (const ValueId constant : graph_.region(from).constants) {
      if (graph_.is_used(constant))
        Describe(constant, graph_.AddConstant(to, *graph_.constant(constant)));
    }
    for (const NodeId node : OrderedNodes(graph_, from)) {
      const auto resolved = resolutions_.find(node);
      const ResolvedNode content =
          resolved != resolutions_.end() ? resolved->second : ContentOf(node);
      if (content.constant) {
        Describe(graph_.output(node, 0), graph_.AddConstant(to, *content.constant));
      } else {
        graph_.SetRank(CopyNode(node, content, to), rank.value_or(graph_.node(node).rank));
      }
    }
    std::vector<ValueId> outputs = graph_.Operands(graph_.region(from).exit);
    for (ValueId& output : outputs) output = CopyOf(output);
    return outputs;
  }

 private:
  ResolvedNode ContentOf(NodeId node) const {
    ResolvedNode content = {.op = &graph_.op(node)};
    for (const ValueId value : graph_.Operands(node)) content.operands.push_back({value});
    content.params.assign(graph_.params(node).begin(), graph_.params(node).end());
    return content;
  }

  NodeId CopyNode(NodeId node, const ResolvedNode& content, RegionId to) {
    std::vector<ValueId> operands;
    operands.reserve(content.operands.size());
    for (const auto& [value, constant] : content.operands)
      operands.push_back(constant ? graph_.AddConstant(to, *constant) : CopyOf(value));
    std::vector<Datum> params = content.params;
    for (Datum& param : params) {
      if (param.Is(Datum::Kind::kRegion)) param = Datum::Of(CopySubgraph(param.region(), to));
    }
    const Node original = graph_.node(node);
    const NodeId copy = graph_.AddNode(to, *content.op, operands, params, original.num_outputs);
    graph_.CopyName(node, copy);
    graph_.SetSource(copy, original.source);
    for (uint32_t i = 0; i < original.num_outputs; ++i)
      Describe(graph_.output(node, i), graph_.output(copy, i));
    return copy;
  }

  RegionId CopySubgraph(RegionId from, RegionId parent) {
    const RegionId to = graph_.AddRegion(parent);
    const Region& original = graph_.region(from);
    graph_.mutable_region(to).name = original.name;
    graph_.mutable_region(to).properties = original.properties;
    for (const ValueId input : original.inputs) {
      const Tensor* fallback = graph_.input_default(input);
      Describe(input, graph_.AddInput(to, "", graph_.declared_type(input),
                                      fallback ? std::optional(*fallback) : std::nullopt));
    }
    graph_.SetOutputs(to, original.ports, CopyContent(from, to, std::nullopt));
    return to;
  }

  void Describe(ValueId original, ValueId copy) {
    Map(original, copy);
    graph_.CopyName(original, copy);
    if (graph_.value(original).kind == ValueKind::kAbsent) graph_.MarkAbsent(copy);
    if (with_types_ || graph_.declared_type(original).quantization)
      graph_.SetDeclaredType(copy, graph_.value(original).declared_type);
  }

  // What has no copy is captured from outside.
  ValueId CopyOf(ValueId value) const {
    const auto copy = copies_.find(value);
    return copy != copies_.end() ? copy->second : value;
  }

  Graph& graph_;
  const Resolutions& resolutions_;
  bool with_types_;
  absl::flat_hash_map<ValueId, ValueId> copies_;
};

int DepthOf(const Graph& graph, RegionId region) {
  int depth = 0;
  while ((region = graph.region(region).parent)) ++depth;
  return depth;
}

// The file refers to the value of a hidden port by its name, which a copy may not keep.
bool CanCopy(const Graph& graph, const std::vector<NodeId>& nodes, int added_depth) {
  return std::ranges::all_of(nodes, [&](NodeId node) {
    const RegionId region = graph.node(node).region;
    return !graph.IsExit(node) ||
           (std::ranges::none_of(graph.region(region).ports, &Port::hidden) &&
            DepthOf(graph, region) + added_depth <= kMaxRegionDepth);
  });
}

}  // namespace

bool Inline(Session& session, const Knob& knob, NodeId node, RegionId body,
            std::span<const ValueId> arguments, const Resolutions& resolutions) {
  Graph& graph = session.graph();
  const Node call = graph.node(node);
  const Region& region = graph.region(body);
  std::vector<NodeId> involved = NodesWithin(graph, body);
  if (arguments.size() != region.inputs.size() || call.num_outputs > region.ports.size() ||
      !CanCopy(graph, involved, DepthOf(graph, call.region) - DepthOf(graph, body)))
    return false;
  involved.insert(involved.begin(), node);
  return session.Replace(knob, involved, [&] {
    // A function serves many types, and its dimensions' names mean something else in each call.
    Copier copier(graph, resolutions, /*with_types=*/static_cast<bool>(region.parent));
    for (size_t i = 0; i < arguments.size(); ++i) copier.Map(region.inputs[i], arguments[i]);
    const ValueId first_new(graph.value_limit());
    const std::vector<ValueId> results = copier.CopyContent(body, call.region, call.rank);
    std::vector<Swap> swaps;
    for (uint32_t i = 0; i < call.num_outputs; ++i) {
      if (graph.value(graph.output(node, i)).kind == ValueKind::kAbsent) continue;
      if (results[i] >= first_new) graph.SetName(results[i], "");  // It takes over the result's.
      swaps.push_back({graph.output(node, i), results[i]});
    }
    return swaps;
  });
}

}  // namespace graft
