#include "graft/model.h"

#include "api/bridge.h"
#include "engine/ir/regions.h"

namespace graft_v1 {
namespace {

struct FormatNames {
  Format outside;
  graft::Format inside;
  const char* extension;
};
constexpr FormatNames kFormats[] = {{Format::kOnnx, graft::Format::kOnnx, ".onnx"},
                                    {Format::kGraphDef, graft::Format::kGraphDef, ".pb"},
                                    {Format::kTflite, graft::Format::kTflite, ".tflite"},
                                    {Format::kCircle, graft::Format::kCircle, ".circle"},
                                    {Format::kText, graft::Format::kText, ".graph"},
                                    {Format::kJson, graft::Format::kJson, ".json"}};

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
  if (format != graft::Format::kText && format != graft::Format::kJson) {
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
  const FormatNames* wanted = std::ranges::find(kFormats, format, &FormatNames::outside);
  if (wanted == std::end(kFormats)) return Invalid("there is no such format");
  const auto allowed = graft::OutputFormat(rep_->model, Cat("model", wanted->extension));
  if (!allowed.ok() || *allowed != wanted->inside)
    return Invalid("this model of ", dialect(), " cannot be stored as ", wanted->extension);
  std::string bytes;
  GRAFT_TRY(Bridge::Write(*this, wanted->inside, graft::Destination(&bytes), warnings).status());
  return bytes;
}

Format Model::format() const {
  return std::ranges::find(kFormats, rep_->model.format, &FormatNames::inside)->outside;
}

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
