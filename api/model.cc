#include "graft/model.h"

#include "api/bridge.h"
#include "engine/ir/regions.h"

namespace graft_v1 {
namespace {

// The two enums are converted by their numbers, so both must grow at the end.
static_assert(static_cast<int>(Format::kJson) == static_cast<int>(graft::Format::kJson));

absl::StatusOr<Model> Adopt(const RuleSet& rules,
                            absl::FunctionRef<absl::StatusOr<graft::Model>()> read) {
  GRAFT_ASSIGN(graft::Model model, CatchingHookFailure(read));
  Model adopted = Bridge::Public(rules, std::move(model));
  Bridge::Private(adopted).context.MarkOriginal();
  return adopted;
}

}  // namespace

Model Bridge::Public(const RuleSet& rules, graft::Model model) {
  return Model(std::make_unique<Model::Rep>(rules, std::move(model)));
}

absl::StatusOr<int64_t> Bridge::Write(Model& model, graft::Format format,
                                      const graft::Destination& to,
                                      std::vector<std::string>* warnings) {
  Model::Rep& rep = *model.rep_;
  if (!graft::DescriptorOf(format).is_text()) {
    // These writers correct the types that the graph declares.
    GRAFT_TRY(rep.context.CheckIdle());
    rep.context.ForgetFacts();
  }
  return CatchingHookFailure(
      [&] { return graft::WriteModel(rep.model.graph, format, to, warnings); });
}

Model::Model(std::unique_ptr<Rep> rep) : rep_(std::move(rep)) {}
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

absl::StatusOr<Model> Model::Load(const RuleSet& rules, const std::string& path) {
  return Adopt(rules, [&] { return graft::ReadModel(path, Bridge::Private(rules).program); });
}

absl::StatusOr<Model> Model::Parse(const RuleSet& rules, std::string bytes) {
  return Adopt(rules,
               [&] { return graft::ParseModel(std::move(bytes), Bridge::Private(rules).program); });
}

absl::Status Model::Save(const std::string& path, std::vector<std::string>* warnings) {
  GRAFT_ASSIGN(const graft::Format format, graft::OutputFormat(rep_->model, path));
  return Bridge::Write(*this, format, path, warnings).status();
}

absl::StatusOr<std::string> Model::Serialize(Format format, std::vector<std::string>* warnings) {
  const auto wanted = static_cast<graft::Format>(format);
  if (std::ranges::count(graft::AllFormats(), wanted) == 0)
    return Invalid("there is no such format");
  const std::string_view extension = graft::DescriptorOf(wanted).extension;
  const auto allowed = graft::OutputFormat(rep_->model, Cat("model", extension));
  if (!allowed.ok() || *allowed != wanted)
    return Invalid("this model of ", dialect(), " cannot be stored as ", extension);
  std::string bytes;
  GRAFT_TRY(Bridge::Write(*this, wanted, graft::Destination(&bytes), warnings).status());
  return bytes;
}

Format Model::format() const { return static_cast<Format>(rep_->model.format); }

std::string Model::dialect() const { return rep_->model.graph.dialect().name; }

int Model::version() const {
  const graft::Graph& graph = rep_->model.graph;
  return graph.VersionOf(graph.dialect(), graft::Graph::kMain);
}

Graph Model::graph() const { return Bridge::Public(&rep_->context, graft::Graph::kMain); }

std::vector<Graph> Model::functions() const {
  const std::vector<graft::RegionId> regions = graft::TopRegions(rep_->model.graph);
  return Bridge::PublicAll(&rep_->context, std::span(regions).subspan(1));
}

}  // namespace graft_v1
