#include "graft/builder.h"

#include "api/builder_state.h"
#include "engine/ir/regions.h"

namespace graft_v1 {
namespace {

// The main graph is the first that is open, and stays so until the end.
class NewModel final : public BuilderState {
 public:
  explicit NewModel(Model empty)
      : BuilderState(Bridge::Private(empty).context, Purpose::kNewModel, graft::Graph::kMain),
        model_(std::move(empty)) {
    graph_.TrustDeclarations();
    open_.push_back({graft::Graph::kMain});
  }

  absl::Status BeginFunction(std::string_view domain, std::string_view name) {
    if (open_.size() > 1) return Invalid("a function cannot begin inside a subgraph or a function");
    const auto is_namesake = [&](graft::RegionId id) {
      return graph_.region(id).domain == domain && graph_.region(id).name == name;
    };
    if (name.empty() || std::ranges::any_of(graft::TopRegions(graph_), is_namesake))
      return Invalid("the function `", name, "` needs a name of its own");
    open_.push_back({graph_.AddRegion({})});
    graft::Region& function = graph_.mutable_region(region());
    function.domain = domain;
    function.name = name;
    return absl::OkStatus();
  }

  absl::StatusOr<Graph> EndFunction() {
    if (open_.size() == 1) return Invalid("no function has been begun");
    if (graph_.region(region()).parent) return Invalid("a subgraph has not been ended");
    if (open_.back().outputs.empty()) return Invalid("the function has no output");
    context_.ForgetFacts();  // They remember which functions there are.
    return Bridge::Public(&context_, Close());
  }

  absl::StatusOr<Model> Finish() {
    GRAFT_TRY(CheckSubgraphsDone());
    if (open_.size() > 1) return Invalid("a function has not been ended");
    if (open_[0].outputs.empty()) return Invalid("the graph has no output");
    Close();
    context_.MarkOriginal();
    Bridge::Private(model_).always_tracks_origins = true;
    return std::move(model_);
  }

 private:
  Model model_;
};

}  // namespace

GraphBuilder::GraphBuilder(std::unique_ptr<BuilderState> state) : state_(std::move(state)) {}
GraphBuilder::GraphBuilder(GraphBuilder&&) noexcept = default;
GraphBuilder& GraphBuilder::operator=(GraphBuilder&&) noexcept = default;
GraphBuilder::~GraphBuilder() = default;

absl::StatusOr<Value> GraphBuilder::AddInput(std::string_view name, const Type& type) {
  return WithState(*this, [&](BuilderState& state) { return state.AddInput(name, type); });
}

absl::StatusOr<Value> GraphBuilder::AddConstant(const Tensor& tensor, std::string_view name,
                                                const std::optional<Quantization>& quantization) {
  return WithState(
      *this, [&](BuilderState& state) { return state.AddConstant(tensor, name, quantization); });
}

absl::StatusOr<Node> GraphBuilder::AddNode(const NodeSpec& spec) {
  return WithState(*this, [&](BuilderState& state) { return state.AddNode(spec); });
}

absl::Status GraphBuilder::AddOutput(std::string_view name, Value value) {
  return WithState(*this, [&](BuilderState& state) { return state.AddOutput(name, value); });
}

absl::Status GraphBuilder::BeginSubgraph() {
  return WithState(*this, [](BuilderState& state) { return state.BeginSubgraph(); });
}

absl::StatusOr<Graph> GraphBuilder::EndSubgraph() {
  return WithState(*this, [](BuilderState& state) { return state.EndSubgraph(); });
}

absl::StatusOr<Builder> Builder::Create(const RuleSet& rules, std::string_view dialect,
                                        int version) {
  auto catalog = graft::CatalogOf(Bridge::Private(rules).program);
  GRAFT_ASSIGN(const graft::Dialect* found, NeedDialect(*catalog, dialect));
  if (version < 0) return Invalid("a version cannot be negative");
  graft::Graph graph(std::move(catalog), found);
  if (version > 0)
    graph.mutable_region(graft::Graph::kMain).versions.emplace_back(found->version_key(), version);
  return Bridge::Public<Builder>(std::make_unique<NewModel>(BuiltModel(rules, std::move(graph))));
}

absl::Status Builder::BeginFunction(std::string_view domain, std::string_view name) {
  return WithState<NewModel>(*this,
                             [&](NewModel& state) { return state.BeginFunction(domain, name); });
}

absl::StatusOr<Graph> Builder::EndFunction() {
  return WithState<NewModel>(*this, [](NewModel& state) { return state.EndFunction(); });
}

absl::StatusOr<Model> Builder::Finish() && {
  auto model = WithState<NewModel>(*this, [](NewModel& state) { return state.Finish(); });
  if (model.ok()) Bridge::Private(*this).reset();
  return model;
}

}  // namespace graft_v1
