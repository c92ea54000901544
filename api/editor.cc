#include "graft/editor.h"

#include <absl/container/flat_hash_set.h>

#include "api/builder_state.h"
#include "api/undo_point.h"
#include "engine/eval/builder.h"
#include "engine/ir/file_hooks.h"
#include "engine/ir/regions.h"
#include "tools/compare/entry_points.h"

namespace graft_v1 {
namespace {

using graft::NodeId;
using graft::RegionId;
using graft::UseId;
using graft::ValueId;

constexpr RegionId kMain = graft::Graph::kMain;

class EditorState final : public BuilderState {
 public:
  // `owner` keeps the context alive.
  EditorState(Context& context, std::shared_ptr<const void> owner)
      : BuilderState(context, Purpose::kEdit, kMain), owner_(std::move(owner)), undo_(context) {
    context_.editing = true;
  }
  ~EditorState() override {
    CloseAll();
    context_.editing = false;
  }

  absl::Status SelectGraph(Graph graph) {
    GRAFT_TRY(CheckSubgraphsDone());
    if (Bridge::ContextOf(graph) != &context_ || !context_.IsLive(Bridge::Private(graph)))
      return Invalid("the graph is not in this model");
    base_ = Bridge::Private(graph);
    return absl::OkStatus();
  }

  absl::Status ReplaceUses(Value value, Value replacement) {
    GRAFT_ASSIGN(const ValueId before, Need(value));
    GRAFT_ASSIGN(const ValueId after, Need(replacement));
    if (before == after) return absl::OkStatus();
    const absl::flat_hash_set<NodeId> spared = AddedNodesBehind(after);
    std::vector<UseId> uses;
    for (const UseId use : graph_.uses(before)) {
      if (!spared.contains(graph_.use(use).user)) uses.push_back(use);
    }
    return Atomically([&]() -> absl::Status {
      GRAFT_TRY(CheckNotProtected(graph_.value(before).producer));
      // An output whose value has its name needs no copy in the file.
      if (graph_.IsOutput(before) && graph_.value(before).producer && graph_.name(after).empty() &&
          graph_.value(after).region == graph_.value(before).region) {
        graph_.CopyName(before, after);
        graph_.SetName(before, "");
      }
      return Redirect(uses, before, replacement);
    });
  }

  absl::Status SetOperand(Node node, int index, Value value) {
    GRAFT_ASSIGN(const NodeId user, Need(node));
    GRAFT_TRY(Need(value).status());
    const ValueId before = index < 0 ? ValueId() : graph_.operand(user, index);
    if (!before) return Invalid(graph_.Describe(user), " has no operand ", index);
    return Atomically([&] { return Redirect({graph_.operand_use(user, index)}, before, value); });
  }

  absl::Status Erase(Node node) {
    GRAFT_ASSIGN(const NodeId id, Need(node));
    if (graph_.is_used(id)) return Invalid(graph_.Describe(id), " still has uses");
    if (graph_.AncestorIn(graph_.node(id).region, graph_.region(base_).exit) == id)
      return Invalid(graph_.Describe(id), " holds the graph that is selected");
    return Atomically([&]() -> absl::Status {
      GRAFT_TRY(CheckNotProtected(id));
      for (const NodeId inner : graft::NodesWithin(graph_, id))
        std::ranges::copy(graph_.Operands(inner), std::back_inserter(loosened_));
      graph_.EraseNode(id);
      return absl::OkStatus();
    });
  }

  absl::Status Commit() {
    GRAFT_TRY(CheckSubgraphsDone());
    for (const ValueId added : graph_.AllValueIds(undo_.mark().values)) loosened_.push_back(added);
    for (const ValueId value : loosened_) {
      if (context_.IsLive(value) && graph_.constant(value) != nullptr && !graph_.is_used(value))
        graph_.EraseConstant(value);
    }
    undo_.Keep();
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<ValueId> AddModelInput(std::string_view name, const graft::Type& type) override {
    GRAFT_TRY(CheckNameIsFree("input", name));
    if (type.dtype == graft::DType::kUnknown)
      return Invalid("the input `", name, "` needs an element type");
    if (const std::string signature = graft::EntryPoints(graph_)[0].signature; !signature.empty())
      return graft::Unsupported("the signature `", signature, "` could not give a new input");
    context_.ForgetFacts();  // They remember the sizes of all inputs.
    return graph_.AddInput(kMain, name, type);
  }

  absl::Status AddModelOutput(std::string_view name, Value value) override {
    GRAFT_TRY(CheckNameIsFree("output", name));
    GRAFT_ASSIGN(const ValueId id, InSight(value, kMain));
    GRAFT_ASSIGN(const graft::Type type, Atomically([&]() -> absl::StatusOr<graft::Type> {
                   return graft::Storable(RenewedFacts().TypeOf(id));
                 }));
    if (type.dtype == graft::DType::kUnknown &&
        graft::NativeFormatOf(graph_.dialect()).needs_port_dtypes)
      return Invalid("the output `", name, "` needs a value whose element type is known");
    std::vector<graft::Port> ports = graph_.region(kMain).ports;
    std::vector<ValueId> values = graph_.Outputs(kMain);
    ports.push_back({std::string(name), type});
    values.push_back(id);
    if (graph_.name(id).empty()) graph_.SetName(id, name);
    graph_.SetOutputs(kMain, std::move(ports), values);
    return absl::OkStatus();
  }

  absl::Status CheckNameIsFree(std::string_view kind, std::string_view name) const {
    const graft::Region& main = graph_.region(kMain);
    const auto has_it = [&](ValueId input) { return graph_.name(input) == name; };
    if (name.empty() || std::ranges::any_of(main.inputs, has_it) ||
        std::ranges::count(main.ports, name, &graft::Port::name) > 0)
      return Invalid("the ", kind, " `", name, "` needs a name that no input or output has");
    return absl::OkStatus();
  }

  // Returns the id of a node or value that is in the model. Nothing may be changed while a subgraph
  // is half built, since the uses within it could not be put in order.
  template <typename Self, typename Id = decltype(Bridge::Private(Self()))>
  absl::StatusOr<Id> Need(Self handle) const {
    GRAFT_TRY(CheckSubgraphsDone());
    const Id id = Bridge::Private(handle);
    if (Bridge::ContextOf(handle) == &context_ && context_.IsLive(id)) return id;
    return Invalid("a node or value is null, removed or another model's");
  }

  absl::Status CheckNotProtected(NodeId node) {
    if (!protected_) {
      const graft::FileHooks* file = graft::FileHooks::Of(graph_);
      protected_ = file != nullptr ? file->ProtectedNodes(RenewedFacts())
                                   : std::vector<graft::ProtectedNode>();
    }
    const auto found = std::ranges::find(*protected_, node, &graft::ProtectedNode::node);
    if (found == protected_->end()) return absl::OkStatus();
    return Invalid(graph_.Describe(node), ' ', found->reason);
  }

  // Returns the nodes of this edit that compute `value`, with those in their subgraphs.
  absl::flat_hash_set<NodeId> AddedNodesBehind(ValueId value) const {
    absl::flat_hash_set<NodeId> nodes;
    for (std::vector<ValueId> pending = {value}; !pending.empty();) {
      const NodeId producer = pending.back() ? graph_.value(pending.back()).producer : NodeId();
      pending.pop_back();
      if (!producer || producer.index < undo_.mark().nodes || nodes.contains(producer)) continue;
      for (const NodeId node : graft::NodesWithin(graph_, producer)) {
        nodes.insert(node);
        std::ranges::copy(graph_.Operands(node), std::back_inserter(pending));
      }
    }
    return nodes;
  }

  // Gives these uses of `before` to `replacement`. The caller takes it back if it fails.
  absl::Status Redirect(const std::vector<UseId>& uses, ValueId before, Value replacement) {
    const ValueId after = Bridge::Private(replacement);
    graft::Facts& facts = RenewedFacts();
    std::vector<std::pair<ValueId, const graft::Type*>> promised = {{after, &facts.TypeOf(before)}};
    std::vector<NodeId> well_typed;
    for (const UseId use : uses) {
      const NodeId user = graph_.use(use).user;
      GRAFT_TRY(InSight(replacement, graph_.node(user).region).status());
      if (graph_.op(user).declared() && RenewedFacts().CheckTypes(user).ok())
        well_typed.push_back(user);
      for (const ValueId output : graph_.outputs(user))
        promised.emplace_back(output, &facts.TypeOf(output));
    }
    // Facts hear of each new operand, and must never meet a cycle.
    for (const UseId use : uses) GRAFT_TRY(CheckNoCycle(after, graph_.use(use).user));
    for (const UseId use : uses) {
      graph_.SetOperand(use, after);
      GRAFT_TRY(KeepOrder(after, graph_.use(use).user));
    }
    for (const auto& [value, was] : promised) {
      if (const graft::Type& is = RenewedFacts().TypeOf(value); graft::ProvablyDiffer(*was, is))
        return Invalid("a value would be ", is.ToString(), " instead of ", was->ToString());
    }
    for (const NodeId user : well_typed)
      GRAFT_TRY(graft::InContext(graph_.Describe(user), CheckOperands(user)));
    loosened_.push_back(before);
    return absl::OkStatus();
  }

  // Only the nodes from the user's level on can lie on a way from it to the value.
  absl::Status CheckNoCycle(ValueId value, NodeId user) const {
    const RegionId region = graph_.value(value).region;
    const NodeId holder = graph_.AncestorIn(region, user);
    absl::flat_hash_set<NodeId> seen;
    for (std::vector<ValueId> pending = {value}; !pending.empty();) {
      const NodeId producer = pending.back() ? graph_.value(pending.back()).producer : NodeId();
      pending.pop_back();
      if (producer == holder)
        return Invalid(graph_.Describe(holder), " would use its own result, which makes a cycle");
      if (!producer || graph_.node(producer).region != region ||
          graph_.node(producer).level < graph_.node(holder).level || !seen.insert(producer).second)
        continue;
      for (const NodeId node : graft::NodesWithin(graph_, producer))
        std::ranges::copy(graph_.Operands(node), std::back_inserter(pending));
    }
    return absl::OkStatus();
  }

  absl::Status CheckOperands(NodeId node) {
    const graft::OpDef& op = graph_.op(node);
    const int version = graph_.VersionOf(*op.dialect, graph_.node(node).region);
    GRAFT_TRY(graft::CheckAttributes(graph_, op, version, graph_.Operands(node)));
    return RenewedFacts().CheckTypes(node);
  }

  std::shared_ptr<const void> owner_;
  UndoPoint undo_;
  std::vector<ValueId> loosened_;  // The values that have lost a use.
  std::optional<std::vector<graft::ProtectedNode>> protected_;
};

}  // namespace

absl::StatusOr<Editor> Editor::Open(Model& model) {
  GRAFT_ASSIGN(auto* rep, Bridge::Idle(model));
  return Bridge::Public<Editor>(std::make_unique<EditorState>(rep->context, Bridge::Share(model)));
}

absl::Status Editor::SelectGraph(Graph graph) {
  return WithState<EditorState>(*this, [&](EditorState& edit) { return edit.SelectGraph(graph); });
}

absl::Status Editor::ReplaceUses(Value value, Value replacement) {
  return WithState<EditorState>(
      *this, [&](EditorState& edit) { return edit.ReplaceUses(value, replacement); });
}

absl::Status Editor::SetOperand(Node node, int index, Value value) {
  return WithState<EditorState>(
      *this, [&](EditorState& edit) { return edit.SetOperand(node, index, value); });
}

absl::Status Editor::Erase(Node node) {
  return WithState<EditorState>(*this, [&](EditorState& edit) { return edit.Erase(node); });
}

absl::Status Editor::Commit() && {
  absl::Status status =
      WithState<EditorState>(*this, [](EditorState& edit) { return edit.Commit(); });
  Bridge::Private(*this).reset();
  return status;
}

}  // namespace graft_v1
