#include "graft/model.h"

#include "api/bridge.h"
#include "api/undo_point.h"
#include "driver/interface.h"
#include "engine/ir/regions.h"
#include "formats/onnx/data_paths.h"
#include "tools/describe/describe.h"
#include "tools/describe/find_node.h"

namespace graft_v1 {
namespace {

constexpr char kMovedFrom[] = "the model has been moved from";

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

absl::StatusOr<FormatNames> NamesOf(Format format) {
  const FormatNames* names = std::ranges::find(kFormats, format, &FormatNames::outside);
  if (names == std::end(kFormats)) return Invalid("there is no such format");
  return *names;
}

// Returns the bytes written.
absl::StatusOr<int64_t> Write(Model& model, Format format, const graft::Destination& to,
                              std::vector<std::string>* warnings) {
  auto& rep = Bridge::Private(model);
  const bool is_text = format == Format::kText || format == Format::kJson;
  // A listener may write text. The other writers correct the types that the graph declares.
  if (!is_text || rep.context.editing) {
    GRAFT_TRY(rep.context.CheckIdle());
    rep.context.ForgetFacts();
  }
  if (rep.rejected && rep.context.CheckIdle().ok())
    return Invalid("the check of results has not accepted this model");
  if (rep.outgrew_its_file && format == model.format())
    return Invalid("the model's interface was changed for another format than its own");
  GRAFT_ASSIGN(const FormatNames names, NamesOf(format));
  return CatchingHookFailure(
      [&] { return graft::WriteModel(rep.model.graph, names.inside, to, warnings); });
}

absl::StatusOr<Model> Adopt(const RuleSet& rules,
                            absl::FunctionRef<absl::StatusOr<graft::Model>()> read) {
  GRAFT_ASSIGN(graft::Model model, CatchingHookFailure(read));
  Model adopted = Bridge::Public(rules, std::move(model));
  Bridge::Private(adopted).context.MarkOriginal();
  return adopted;
}

}  // namespace

Model Bridge::Public(const RuleSet& rules, graft::Model model) {
  return Model(std::make_shared<Model::Rep>(rules, std::move(model)));
}

absl::StatusOr<Model::Rep*> Bridge::Idle(const Model& model) {
  if (model.rep_ == nullptr) return Invalid(kMovedFrom);
  GRAFT_TRY(model.rep_->context.CheckIdle());
  return model.rep_.get();
}

Model BuiltModel(const RuleSet& rules, graft::Graph graph) {
  return Bridge::Public(rules, {std::move(graph), graft::Format::kText, 0});
}

Model::Model(std::shared_ptr<Rep> rep) : rep_(std::move(rep)) {}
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

absl::Status Model::Save(const std::string& path, std::vector<std::string>* warnings,
                         int64_t* bytes) {
  GRAFT_ASSIGN(const Format format, FormatFor(path));
  GRAFT_ASSIGN(const int64_t written, Write(*this, format, path, warnings));
  if (bytes != nullptr) *bytes = written;
  return absl::OkStatus();
}

absl::StatusOr<Format> Model::FormatFor(const std::string& path) const {
  if (rep_ == nullptr) return Invalid(kMovedFrom);
  GRAFT_ASSIGN(const graft::Format format, graft::OutputFormat(rep_->model, path));
  return std::ranges::find(kFormats, format, &FormatNames::inside)->outside;
}

bool Model::MayStoreDataIn(const std::string& path, const std::string& file) {
  return graft::MayGetOnnxData(path, file);
}

absl::StatusOr<std::string> Model::Serialize(Format format, std::vector<std::string>* warnings) {
  if (rep_ == nullptr) return Invalid(kMovedFrom);
  GRAFT_ASSIGN(const FormatNames names, NamesOf(format));
  if (const auto allowed = FormatFor(Cat("model", names.extension));
      !allowed.ok() || *allowed != format)
    return Invalid("this model of ", dialect(), " cannot be stored as ", names.extension);
  std::string bytes;
  GRAFT_TRY(Write(*this, format, graft::Destination(&bytes), warnings).status());
  return bytes;
}

absl::Status Model::ChangeInterface(const InterfaceChange& change) {
  GRAFT_TRY(Bridge::Idle(*this).status());
  if (change.input_shapes.empty() && change.outputs.empty()) return absl::OkStatus();
  GRAFT_ASSIGN(const FormatNames target, NamesOf(change.format.value_or(format())));
  graft::Graph& graph = rep_->model.graph;
  auto former = rep_->former_types;
  for (const graft::ValueId input : graph.region(graft::Graph::kMain).inputs)
    former.try_emplace(input, graph.declared_type(input));
  rep_->context.ForgetFacts();
  UndoPoint undo(rep_->context);
  GRAFT_TRY(CatchingHookFailure([&] {
    return graft::ChangeInterface(graph, {change.input_shapes, change.outputs}, target.inside);
  }));
  undo.Keep();
  std::erase_if(former,
                [&](const auto& old) { return old.second == graph.declared_type(old.first); });
  rep_->former_types = std::move(former);
  rep_->outgrew_its_file |= graph.format_state() != nullptr && target.outside != format();
  return absl::OkStatus();
}

absl::Status Model::LabelNodes() {
  GRAFT_TRY(Bridge::Idle(*this).status());
  graft::why::NameTheNameless(rep_->model.graph);
  return absl::OkStatus();
}

Format Model::format() const {
  if (rep_ == nullptr) return Format::kText;
  return std::ranges::find(kFormats, rep_->model.format, &FormatNames::inside)->outside;
}

int64_t Model::loaded_bytes() const { return rep_ != nullptr ? rep_->model.bytes : 0; }

std::vector<std::string> Model::data_files() const {
  if (rep_ == nullptr) return {};
  const std::vector<std::filesystem::path> paths = graft::OnnxDataPaths(rep_->model.graph);
  return {paths.begin(), paths.end()};
}

std::string Model::dialect() const {
  return rep_ != nullptr ? rep_->model.graph.dialect().name : "";
}

int Model::version() const {
  if (rep_ == nullptr) return 0;
  const graft::Graph& graph = rep_->model.graph;
  return graph.VersionOf(graph.dialect(), graft::Graph::kMain);
}

int64_t Model::node_count() const { return rep_ != nullptr ? rep_->model.graph.node_count() : 0; }

Graph Model::graph() const {
  return rep_ != nullptr ? Bridge::Public(&rep_->context, graft::Graph::kMain) : Graph();
}

std::vector<Graph> Model::functions() const {
  if (rep_ == nullptr) return {};
  const std::vector<graft::RegionId> regions = graft::TopRegions(rep_->model.graph);
  return Bridge::PublicAll(&rep_->context, std::span(regions).subspan(1));
}

absl::StatusOr<Node> Model::FindNode(std::string_view name) const {
  if (rep_ == nullptr) return Invalid(kMovedFrom);
  GRAFT_ASSIGN(const graft::NodeId node, graft::FindNode(rep_->model.graph, name));
  return Bridge::Public(&rep_->context, node);
}

}  // namespace graft_v1
