#include "cli/common/flags.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/common/picture.h"
#include "cli/inspect/inside.h"
#include "cli/inspect/trace_text.h"
#include "dsl/graph/graph_text.h"
#include "formats/json/graph_json.h"
#include "tools/describe/find_node.h"
#include "tools/draw/picture.h"

namespace graft::cli {
namespace {

class Show final : public Command {
  void Declare(Flags& flags) override {
    AddModel(flags, model_);
    flags.Add("--rules", rules_, "FILE_OR_DIR", "Files that declare the model's dialects");
    AddJson(flags, json_);
    flags.Add("--brief", brief_, "Leave out weights and metadata; this does not read back")
        .Excludes("--json");
    flags.Add("--types", types_, "Give every value its inferred type");
    flags.Add("--dot", dot_, "Print a picture as DOT").Excludes("--json");
    picture_.Declare(flags);
    flags.Add("--at", at_, "NODE", "Draw only what is around this node; it can be repeated");
  }

  absl::StatusOr<Exit> Run() override {
    GRAFT_ASSIGN(const api::RuleSet rules, CompileFor(model_, rules_));
    if (IsTrace(model_)) return ShowTrace();
    GRAFT_ASSIGN(const api::Model loaded, Load(model_, rules));
    LoadedModel& model = Inside(loaded);
    GRAFT_TRY(picture_.Claim(files()));
    if (dot_ || picture_.wanted()) return Draw(model.graph);
    if (!at_.empty()) {
      return Invalid("--at needs --picture or --dot; `graft extract` prints a piece as text");
    }
    if (types_) DeclareInferredTypes(model.graph);
    Print(json_ ? WriteGraphJson(model.graph) : PrintGraph(model.graph, {.brief = brief_}));
    return kSuccess;
  }

  absl::StatusOr<Exit> ShowTrace() const {
    if (json_ || brief_ || types_ || dot_ || picture_.wanted() || !at_.empty())
      return Invalid(model_, ": this is a trace, and those flags are for models");
    GRAFT_ASSIGN(const std::string text, TraceText(model_));
    Print(text);
    return kSuccess;
  }

  absl::StatusOr<Exit> Draw(Graph& graph) const {
    Picture picture = {.radius = picture_.radius, .whole = at_.empty()};
    for (const std::string& name : at_) {
      GRAFT_ASSIGN(const std::vector<NodeId> nodes, FindNodes(graph, name));
      for (const NodeId node : nodes) picture.nodes.push_back({node, Highlight::kChosen});
    }
    const std::string dot = DrawPicture(graph, picture);
    if (picture_.wanted()) GRAFT_TRY(WritePicture(picture_.path, dot));
    if (dot_) Print(dot);
    if (json_) Print(WriteGraphJson(graph));
    return kSuccess;
  }

  std::string model_;
  std::vector<std::string> rules_;
  std::vector<std::string> at_;
  PictureFlags picture_;
  bool dot_ = false;
  bool json_ = false;
  bool brief_ = false;
  bool types_ = false;
};

const Registration<Show> kShow(110, "show",
                               "Print a model as text or JSON, which read back, or draw it",
                               R"(  graft show model.onnx --brief --types | less
  graft show model.onnx > model.graph
  graft show model.onnx --json
  graft show model.onnx --picture model.svg
  graft show model.onnx --at conv1 --radius 3 --picture conv1.svg
  graft show run.jsonl      # a trace from `apply --trace`, as diffs)");

}  // namespace
}  // namespace graft::cli
