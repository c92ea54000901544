// Replacing calls of a model's own functions by their bodies, and dropping the functions.
#include <map>

#include "engine/regions.h"
#include "runtime/passes/inliner.h"
#include "runtime/passes/passes.h"

namespace graft {
namespace {

// Functions that each call the next twice would otherwise fill the memory.
constexpr int64_t kMaxNodes = 1'000'000;

struct Function {
  std::vector<RegionId> bodies;  // Several, if it is overloaded.
  std::vector<NodeId> calls;
};
using Functions = std::map<std::pair<std::string_view, std::string_view>, Function>;

struct Survey {
  Functions functions;                  // By domain and name.
  absl::flat_hash_set<NodeId> calls;    // Of any of them.
  std::vector<std::string> unreadable;  // What only the format understands may hide more calls.
};

Survey TakeSurvey(const Graph& graph) {
  Survey survey;
  for (const RegionId id : TopRegions(graph)) {
    const Region& region = graph.region(id);
    if (id != Graph::kMain) survey.functions[{region.domain, region.name}].bodies.push_back(id);
    for (const auto& [key, bytes] : region.properties) survey.unreadable.push_back(bytes);
  }
  for (NodeId node(0); node.index < graph.node_limit(); ++node.index) {
    if (graph.node(node).erased || graph.IsExit(node)) continue;
    for (const Datum& param : graph.params(node)) {
      if (param.Is(Datum::Kind::kOpaque)) survey.unreadable.emplace_back(param.text());
    }
    const OpDef& op = graph.op(node);
    const auto callee = survey.functions.find({op.domain, op.name});
    if (op.declared() || callee == survey.functions.end()) continue;
    callee->second.calls.push_back(node);
    survey.calls.insert(node);
  }
  return survey;
}

std::optional<int> VersionFor(const Graph& graph, const OpDef& op, RegionId region) {
  if (op.declared()) return graph.VersionOf(*op.dialect, region);
  while (graph.region(region).parent) region = graph.region(region).parent;
  for (const auto& [domain, version] : graph.region(region).versions) {
    if (domain == op.domain) return version;
  }
  return std::nullopt;
}

// Whether the node means the same in `region`. An opaque parameter may refer to the caller's.
bool CanMove(const Graph& graph, NodeId node, RegionId region) {
  const OpDef& op = graph.op(node);
  return graph.IsExit(node) ||
         (VersionFor(graph, op, region) == VersionFor(graph, op, graph.node(node).region) &&
          std::ranges::none_of(graph.params(node),
                               [](const Datum& d) { return d.Is(Datum::Kind::kOpaque); }));
}

// Runtimes disagree on whether a function hides the operator of its name.
bool IsNamedLikeOperator(const Graph& graph, const Region& body) {
  const Dialect* dialect = graph.catalog().FindDomain(body.domain);
  return dialect != nullptr && dialect->FindOp(body.name) != nullptr;
}

// Only a body without calls is copied, so the innermost go first and recursion stays as it is.
bool InlineCalls(Session& session, const Knob& knob, const Survey& survey,
                 const Function& function) {
  const Graph& graph = session.graph();
  const RegionId body = function.bodies[0];
  const std::vector<NodeId> nodes = NodesWithin(graph, body);
  if (function.bodies.size() > 1 || IsNamedLikeOperator(graph, graph.region(body)) ||
      std::ranges::any_of(nodes, [&](NodeId node) { return survey.calls.contains(node); }))
    return false;
  bool inlined = false;
  for (const NodeId call : function.calls) {
    const std::vector<ValueId> arguments = graph.Operands(call);
    const auto can_move = [&](NodeId node) {
      return CanMove(graph, node, graph.node(call).region);
    };
    if (graph.node(call).erased || graph.node_count() + std::ssize(nodes) > kMaxNodes ||
        std::ranges::count(arguments, ValueId()) > 0 || !std::ranges::all_of(nodes, can_move))
      continue;
    inlined |= Inline(session, knob, call, body, arguments);
  }
  return inlined;
}

bool DropIfUnused(Session& session, const Knob& knob, const Survey& survey,
                  const Function& function) {
  Graph& graph = session.graph();
  const RegionId body = function.bodies[0];
  const auto mentions_it = [&](const std::string& bytes) {
    return bytes.find(graph.region(body).name) != std::string::npos;
  };
  if (!function.calls.empty() || std::ranges::any_of(survey.unreadable, mentions_it)) return false;
  const std::vector<NodeId> nodes = NodesWithin(graph, body);
  const auto erase = [&](Builder&) {
    for (const NodeId node : nodes) {
      if (!graph.node(node).erased) graph.EraseNode(node);
    }
    return true;
  };
  return session.Change(knob, body, erase, nodes);
}

}  // namespace

void InlineFunctions(Session& session, const Knob& knob) {
  // Without domains, calls do not go by name, and every function would seem unused.
  if (!session.graph().dialect().domain) return;
  for (bool changed = true; std::exchange(changed, false);) {
    const Survey survey = TakeSurvey(session.graph());
    for (const auto& [name, function] : survey.functions) {
      changed |= InlineCalls(session, knob, survey, function) ||
                 DropIfUnused(session, knob, survey, function);
    }
  }
}

}  // namespace graft
