// Replacing calls of a model's own functions by their bodies, and dropping the functions.
#include <map>
#include <set>

#include "engine/ir/calls.h"
#include "engine/ir/regions.h"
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
  Functions functions;               // By domain and name.
  std::set<std::string> unreadable;  // What only the format understands may hide more calls.
  std::vector<Function*> callers_first;
};

// Leaves open calls only to the functions that lead into a recursion. Returns the others, each
// after those that it calls.
std::vector<Function*> CountOpenCalls(const Graph& graph, Functions& functions) {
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
  std::vector<Function*> ending;
  for (auto& [name, function] : functions) {
    if (function.open_calls == 0) ending.push_back(&function);
  }
  for (size_t i = 0; i < ending.size(); ++i) {
    for (const NodeId call : ending[i]->calls) {
      Function* caller = caller_of(call);
      if (caller != nullptr && --caller->open_calls == 0) ending.push_back(caller);
    }
  }
  return ending;
}

void NoteIfCall(const Graph& graph, NodeId node, Functions& functions) {
  const OpDef& op = graph.op(node);
  if (op.declared()) return;
  if (const auto callee = functions.find({op.domain, op.name}); callee != functions.end())
    callee->second.calls.push_back(node);
}

Survey TakeSurvey(const Graph& graph) {
  Survey survey;
  for (const RegionId id : TopRegions(graph)) {
    const Region& region = graph.region(id);
    if (id != Graph::kMain) survey.functions[{region.domain, region.name}].bodies.push_back(id);
    for (const auto& [key, bytes] : region.properties) survey.unreadable.insert(bytes);
  }
  for (const NodeId node : graph.Nodes()) {
    for (const Datum& param : graph.params(node)) {
      if (param.Is(Datum::Kind::kOpaque)) survey.unreadable.emplace(param.text());
    }
    NoteIfCall(graph, node, survey.functions);
  }
  survey.callers_first = CountOpenCalls(graph, survey.functions);
  for (auto& [name, function] : survey.functions) {
    if (function.open_calls > 0) survey.callers_first.push_back(&function);
  }
  std::ranges::reverse(survey.callers_first);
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

// The bytes of the node's parameters that a copy of the function may turn into constants.
int64_t ParameterBytes(const Graph& graph, NodeId node) {
  int64_t bytes = 0;
  for (const Datum& param : graph.params(node)) {
    if (param.Is(Datum::Kind::kTensor)) bytes += param.tensor().StoredBytes();
  }
  return bytes;
}

std::vector<ValueId> ConstantsOf(const Graph& graph, const std::vector<NodeId>& nodes) {
  std::vector<ValueId> constants;
  for (const NodeId node : nodes) {
    if (!graph.IsExit(node)) continue;
    std::ranges::copy(graph.Constants(graph.node(node).region), std::back_inserter(constants));
  }
  return constants;
}

// One survey, and what it lets be inlined and dropped. Callers come first, so that no body grows
// before it is copied.
class Round {
 public:
  Round(Session& session, const Pass& pass, SharedWeights& shared)
      : session_(session),
        graph_(session.graph()),
        pass_(pass),
        shared_(shared),
        survey_(TakeSurvey(graph_)) {}

  // Tells whether anything changed.
  bool Run() {
    bool changed = false;
    for (const Function* function : survey_.callers_first) {
      const NodeId first_copy(graph_.node_limit());
      changed |= InlineCalls(*function);
      for (const NodeId copy : graph_.Nodes(first_copy))
        NoteIfCall(graph_, copy, survey_.functions);
      changed |= DropIfUnused(*function);
    }
    session_.AllowGrowth(-advance_);
    return changed;
  }

 private:
  bool IsCalled(const Function& function) const {
    return std::ranges::any_of(function.calls,
                               [&](NodeId call) { return !graph_.node(call).erased; });
  }

  bool IsMentioned(RegionId body) const {
    return std::ranges::any_of(survey_.unreadable, [&](const std::string& bytes) {
      return bytes.find(graph_.region(body).name) != std::string::npos;
    });
  }

  bool InlineCalls(const Function& function) {
    const RegionId body = function.bodies[0];
    if (!IsCalled(function) || function.open_calls > 0 ||
        session_.facts().CalleeOf(graph_.op(function.calls[0])) != body)
      return false;
    const std::vector<NodeId> nodes = NodesWithin(graph_, body);
    std::vector<std::pair<NodeId, Resolutions>> calls;
    bool will_go = !IsMentioned(body);
    for (const NodeId call : function.calls) {
      if (graph_.node(call).erased) continue;
      const bool fits =
          graph_.node_count() + (std::ssize(calls) + 1) * std::ssize(nodes) <= kMaxNodes;
      std::optional<Resolutions> resolutions;
      if (fits && std::ranges::count(graph_.operands(call), ValueId()) == 0 &&
          VersionsAgree(graph_, nodes, call, body))
        resolutions = ResolveCall(graph_, body, {graph_.op(call), graph_.params(call)});
      will_go &= resolutions.has_value();
      if (resolutions) calls.emplace_back(call, *std::move(resolutions));
    }
    if (will_go) Advance(nodes);
    bool inlined = false;
    for (const auto& [call, resolutions] : calls) {
      const int64_t handed_over = ParameterBytes(graph_, call);
      session_.AllowGrowth(handed_over);
      if (Inline(session_, pass_, call, body, graph_.Operands(call), resolutions, &shared_)) {
        inlined = true;
      } else {
        session_.AllowGrowth(-handed_over);
      }
    }
    return inlined;
  }

  // The constants of a function that is about to be dropped may be copied once.
  void Advance(const std::vector<NodeId>& nodes) {
    for (const ValueId constant : ConstantsOf(graph_, nodes)) {
      const int64_t bytes = graph_.constant(constant)->StoredBytes();
      session_.AllowGrowth(bytes);
      advance_ += bytes;
    }
  }

  bool DropIfUnused(const Function& function) {
    const RegionId body = function.bodies[0];
    if (IsCalled(function) || IsMentioned(body)) return false;
    const std::vector<NodeId> nodes = NodesWithin(graph_, body);
    const auto erase = [&](Builder&) {
      for (const NodeId node : nodes) {
        if (!graph_.node(node).erased) graph_.EraseNode(node);
      }
      return true;
    };
    return session_.Change(pass_, body, erase, nodes);
  }

  Session& session_;
  Graph& graph_;
  const Pass& pass_;
  SharedWeights& shared_;
  Survey survey_;
  int64_t advance_ = 0;  // The growth that is allowed until this round ends.
};

}  // namespace

void InlineFunctions(Session& session, const Pass& pass) {
  // Where calls do not go by name, every function would seem unused.
  if (!session.graph().dialect().calls_by_name) return;
  SharedWeights shared;
  for (bool changed = true; changed;) changed = Round(session, pass, shared).Run();
}

}  // namespace graft
