// Replacing calls of a model's own functions by their bodies, and dropping the functions.
#include <map>

#include "engine/calls.h"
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
  int64_t open_calls = 0;  // Those in its body that may never end, once the survey is complete.
};
using Functions = std::map<std::pair<std::string_view, std::string_view>, Function>;

struct Survey {
  Functions functions;                  // By domain and name.
  std::vector<std::string> unreadable;  // What only the format understands may hide more calls.
};

// Leaves open calls only to the functions that lead into a recursion.
void CountOpenCalls(const Graph& graph, Functions& functions) {
  const auto caller_of = [&](NodeId call) -> Function* {
    const RegionId top = TopOf(graph, graph.node(call).region);
    if (top == Graph::kMain) return nullptr;
    return &functions.at({graph.region(top).domain, graph.region(top).name});
  };
  for (const auto& [name, function] : functions) {
    for (const NodeId call : function.calls) {
      if (Function* caller = caller_of(call)) ++caller->open_calls;
    }
  }
  std::vector<const Function*> ending;
  for (const auto& [name, function] : functions) {
    if (function.open_calls == 0) ending.push_back(&function);
  }
  for (size_t i = 0; i < ending.size(); ++i) {
    for (const NodeId call : ending[i]->calls) {
      Function* caller = caller_of(call);
      if (caller != nullptr && --caller->open_calls == 0) ending.push_back(caller);
    }
  }
}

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
  }
  CountOpenCalls(graph, survey.functions);
  return survey;
}

std::optional<int> VersionFor(const Graph& graph, const OpDef& op, RegionId region) {
  if (op.declared()) return graph.VersionOf(*op.dialect, region);
  for (const auto& [domain, version] : graph.region(TopOf(graph, region)).versions) {
    if (domain == op.domain) return version;
  }
  return std::nullopt;
}

// Whether each of the body's `nodes` has the same version of its operator where `call` is.
bool VersionsAgree(const Graph& graph, const std::vector<NodeId>& nodes, NodeId call,
                   RegionId body) {
  return std::ranges::all_of(nodes, [&](NodeId node) {
    const OpDef& op = graph.op(node);
    return graph.IsExit(node) ||
           VersionFor(graph, op, graph.node(call).region) == VersionFor(graph, op, body);
  });
}

// The calls that a copy brings along wait for the next survey.
bool InlineCalls(Session& session, const Knob& knob, const Function& function) {
  Graph& graph = session.graph();
  const RegionId body = function.bodies[0];
  if (function.calls.empty() || function.open_calls > 0 ||
      session.facts().CalleeOf(graph.op(function.calls[0])) != body)
    return false;
  const std::vector<NodeId> nodes = NodesWithin(graph, body);
  bool inlined = false;
  for (const NodeId call : function.calls) {
    const std::vector<ValueId> arguments = graph.Operands(call);
    if (graph.node(call).erased || graph.node_count() + std::ssize(nodes) > kMaxNodes ||
        std::ranges::count(arguments, ValueId()) > 0 || !VersionsAgree(graph, nodes, call, body))
      continue;
    if (const auto resolutions = ResolveCall(graph, body, {graph.op(call), graph.params(call)}))
      inlined |= Inline(session, knob, call, body, arguments, *resolutions);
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
      changed |=
          InlineCalls(session, knob, function) || DropIfUnused(session, knob, survey, function);
    }
  }
}

}  // namespace graft
