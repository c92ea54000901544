// A host's pass, whose changes go through the session as a built-in pass's do.
#include "graft/pass.h"

#include <absl/cleanup/cleanup.h>

#include "api/builder_state.h"
#include "engine/ir/regions.h"
#include "engine/run/session.h"

namespace graft_v1 {
namespace {

using graft::NodeId;
using graft::Swap;
using graft::ValueId;

class ReplacementBuilder final : public GraphBuilder {
 public:
  ReplacementBuilder(Context& context, NodeId root)
      : GraphBuilder(std::make_unique<BuilderState>(context, BuilderState::Purpose::kRewrite,
                                                    context.graph().node(root).region, root)) {}
  ReplacementBuilder(const ReplacementBuilder&) = delete;
  ReplacementBuilder& operator=(const ReplacementBuilder&) = delete;
  ~ReplacementBuilder() { state().CloseAll(); }

  BuilderState& state() { return *Bridge::Private(*this); }
};

}  // namespace

// One turn of a pass.
class PassContext::Rep {
 public:
  Rep(graft::Session& session, const graft::Pass& pass)
      : session_(session), pass_(pass), call_(session.facts()) {}

  Context& context() const { return call_.context(); }
  bool stopped() const { return session_.at_limit(); }

  bool Replace(Node node, const Replacement& replacement, const std::vector<Node>& also_matched) {
    std::vector<NodeId> nodes = {Bridge::Private(node)};
    if (!MayChange(node)) return false;
    for (const Node other : also_matched) {
      if (!MayChange(other)) return false;
      nodes.push_back(Bridge::Private(other));
    }
    absl::Status refusal;
    const auto make = [&] {
      absl::StatusOr<std::vector<Swap>> swaps = Build(nodes[0], replacement);
      refusal = swaps.ok() && !swaps->empty()
                    ? Invalid("the replacement would make a cycle or change nothing, or the file ",
                              "would lose something")
                    : swaps.status();
      return std::move(swaps).value_or(std::vector<Swap>());
    };
    if (Changing([&] { return session_.Replace(pass_, nodes, make); })) return true;
    const bool is_silent = IsAnswer(refusal) && absl::IsUnimplemented(refusal);
    if (!refusal.ok() && !is_silent && !session_.stopped())
      Changing([&] { return session_.TellMiss(pass_, nodes[0], refusal), true; });
    return false;
  }

  bool Erase(Node node) {
    return MayChange(node) && !context().graph().is_used(Bridge::Private(node)) &&
           Changing([&] { return session_.Erase(pass_, Bridge::Private(node)); });
  }

 private:
  // A node that an earlier rewrite removed is no fault: a pass walks a list that it made before.
  bool MayChange(Node node) {
    if (changing_) return Fail("began a change within a change");
    if (Bridge::ContextOf(node) != &context()) return Fail("gave a node that is not in the graph");
    return !node.removed();
  }

  bool Fail(std::string_view what) {
    session_.Stop(absl::InternalError(Cat("in `", pass_.name, "`: the pass ", what)));
    return false;
  }

  // The replacement and the listeners are the host's code, and could call the pass's context.
  bool Changing(absl::FunctionRef<bool()> change) {
    changing_ = true;
    const absl::Cleanup done = [this] { changing_ = false; };
    return change();
  }

  absl::StatusOr<std::vector<Swap>> Build(NodeId root, const Replacement& replacement) {
    const graft::Graph& graph = context().graph();
    context().editing = true;
    const absl::Cleanup done = [this] { context().editing = false; };
    ReplacementBuilder builder(context(), root);
    GRAFT_ASSIGN(const std::vector<Value> values,
                 CallHook("the pass", [&] { return replacement(builder); }));
    GRAFT_TRY(builder.state().CheckSubgraphsDone());
    const uint32_t results = graph.node(root).num_outputs;
    if (values.size() != results) {
      return Invalid("the replacement has ", graft::Plural(values.size(), "value"), " for ",
                     graft::Plural(results, "result"));
    }
    std::vector<Swap> swaps;
    for (uint32_t i = 0; i < results; ++i) {
      if (values[i] && Bridge::ContextOf(values[i]) != &context())
        throw graft::HookFailure("the pass gave a value that is not in the graph");
      const ValueId before = graph.output(root, i);
      GRAFT_ASSIGN(const ValueId after,
                   builder.state().InSight(values[i], graph.node(root).region));
      if (!after || after == before || graph.value(before).kind == graft::ValueKind::kAbsent)
        continue;
      if (graph.value(after).producer == root)
        return Invalid("one result of a node cannot replace another");
      const graft::Type& was = session_.facts().TypeOf(before);
      if (const graft::Type& is = session_.facts().TypeOf(after); graft::ProvablyDiffer(was, is))
        return Invalid("the result would be ", is.ToString(), " instead of ", was.ToString());
      swaps.push_back({before, after});
    }
    return swaps;
  }

  graft::Session& session_;
  const graft::Pass& pass_;
  Context::HookCall call_;
  bool changing_ = false;
};

std::vector<Graph> PassContext::graphs() const {
  return Bridge::PublicAll(&rep_.context(), graft::LiveRegions(rep_.context().graph()));
}

bool PassContext::Replace(Node node, const Replacement& replacement,
                          const std::vector<Node>& also_matched) {
  return rep_.Replace(node, replacement, also_matched);
}

bool PassContext::Erase(Node node) { return rep_.Erase(node); }
bool PassContext::stopped() const { return rep_.stopped(); }

void Bridge::RunPass(graft::Session& session, const graft::Pass& pass,
                     const Hooks::PassFunction& function) {
  PassContext::Rep rep(session, pass);
  PassContext context(rep);
  const absl::Status status = CallHook("the pass", [&] { return function(context); });
  if (!status.ok() && !IsAnswer(status))
    throw graft::HookFailure(Cat("the pass failed: ", status.message()));
}

void AddHostPass(graft::Registry& registry, const std::string& name,
                 std::shared_ptr<const Hooks::PassFunction> pass) {
  const auto run = [pass = std::move(pass)](graft::Session& session, const auto& transform) {
    Bridge::RunPass(session, transform, *pass);
  };
  registry.AddPass(graft::ExternKey(name), {run});
}

}  // namespace graft_v1
