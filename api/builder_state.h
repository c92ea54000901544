// What Builder, Editor and a pass's replacement share: adding checked nodes, constants and
// subgraphs to a graph.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "api/bridge.h"
#include "graft/builder.h"

namespace graft_v1 {

class BuilderState {
 public:
  enum class Purpose : uint8_t { kNewModel, kEdit, kRewrite };

  // Additions go into `region` while no subgraph is open. For a rewrite, they are put beside `root`
  // in the order of nodes.
  BuilderState(Context& context, Purpose purpose, graft::RegionId region, graft::NodeId root = {})
      : context_(context), graph_(context.graph()), base_(region), purpose_(purpose), root_(root) {}
  BuilderState(const BuilderState&) = delete;
  BuilderState& operator=(const BuilderState&) = delete;
  virtual ~BuilderState() = default;

  // These are the calls of GraphBuilder.
  absl::StatusOr<Value> AddInput(std::string_view name, const Type& type);
  absl::StatusOr<Value> AddConstant(const Tensor& tensor, std::string_view name,
                                    const std::optional<Quantization>& quantization);
  absl::StatusOr<Node> AddNode(const NodeSpec& spec);
  absl::Status AddOutput(std::string_view name, Value value);
  absl::Status BeginSubgraph();
  absl::StatusOr<Graph> EndSubgraph();

  // Returns the id of a value that the nodes of `region` can use, or no id for a null value.
  absl::StatusOr<graft::ValueId> InSight(Value value, graft::RegionId region) const;
  // Fails if a subgraph is open or belongs to no node.
  absl::Status CheckSubgraphsDone() const;
  // Ends the open subgraphs, since a rollback removes only those that are complete.
  void CloseAll();

 protected:
  // A graph whose inputs and outputs are still being added.
  struct OpenGraph {
    graft::RegionId region;
    std::set<std::string> input_names;
    std::set<std::string> output_names;
    std::vector<graft::Port> ports;
    std::vector<graft::ValueId> outputs;
  };

  // These two are called in place of AddInput and AddOutput while no graph is open.
  virtual absl::StatusOr<graft::ValueId> AddModelInput(std::string_view name,
                                                       const graft::Type& type);
  virtual absl::Status AddModelOutput(std::string_view name, Value value);

  graft::RegionId region() const { return open_.empty() ? base_ : open_.back().region; }
  // Ends the innermost open graph, and returns it.
  graft::RegionId Close();
  // Restores the order of nodes once `user` has come to use `value`. Fails if that closed a cycle.
  absl::Status KeepOrder(graft::ValueId value, graft::NodeId user);
  // Returns the facts, with a fresh budget unless they are those of a run.
  graft::Facts& RenewedFacts();

  // Returns `change()`, and takes back all that it did if it fails.
  template <typename Change>
  auto Atomically(Change change) -> decltype(change()) {
    graft::Transaction transaction(graph_);
    try {
      auto result = change();
      result.ok() ? transaction.Commit() : context_.ForgetFacts();
      return result;
    } catch (const graft::HookFailure& failure) {
      context_.ForgetFacts();
      if (purpose_ == Purpose::kRewrite) throw;  // It ends the run.
      return absl::InternalError(failure.what());
    }
  }

  Context& context_;
  graft::Graph& graph_;
  graft::RegionId base_;
  std::vector<OpenGraph> open_;  // Each was begun while the one before it was open.

 private:
  absl::StatusOr<const graft::OpDef*> FindOp(const NodeSpec& spec);
  absl::StatusOr<graft::Datum> Operand(const Named& param) const;
  absl::StatusOr<graft::Datum> Parameter(const graft::ArgDef& arg, const Datum& value,
                                         std::span<const graft::Datum> others) const;
  absl::StatusOr<graft::NodeId> TryNode(const NodeSpec& spec);
  absl::StatusOr<std::vector<graft::ValueId>> Materialize(const graft::OpDef& op,
                                                          std::span<const graft::Datum> given);
  absl::Status Place(graft::NodeId node);
  absl::Status CheckTypes(graft::NodeId node, std::span<const graft::Type> declared);
  absl::Status CheckModelHolds(graft::NodeId node);

  Purpose purpose_;
  graft::NodeId root_;
  std::set<graft::RegionId> loose_;  // The subgraphs that have been ended, but are no node's yet.
};

// Returns `call(state)` for the builder's state, which is a State, or an error if it has none left.
template <typename State = BuilderState, typename Call>
auto WithState(GraphBuilder& builder, Call call) -> decltype(call(std::declval<State&>())) {
  BuilderState* state = Bridge::Private(builder).get();
  if (state == nullptr) return Invalid("the builder or editor has been finished or moved from");
  return call(static_cast<State&>(*state));
}

}  // namespace graft_v1
