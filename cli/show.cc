#include "cli/common_flags.h"
#include "cli/output.h"
#include "driver/model.h"
#include "driver/rules.h"
#include "dsl/graph_text.h"
#include "formats/json/graph_json.h"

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
  }

  absl::StatusOr<Exit> Run() override {
    GRAFT_ASSIGN(const Loaded loaded, LoadRules(rules_));
    GRAFT_ASSIGN(Model model, ReadModel(model_, loaded.program));
    if (types_) DeclareInferredTypes(model.graph);
    Print(json_ ? WriteGraphJson(model.graph) : PrintGraph(model.graph, {.brief = brief_}));
    return kSuccess;
  }

  std::string model_;
  std::vector<std::string> rules_;
  bool json_ = false;
  bool brief_ = false;
  bool types_ = false;
};

const Registration<Show> kShow(110, "show",
                               "Print a model as text or JSON, both of which read back",
                               R"(  graft show model.onnx --brief --types | less
  graft show model.onnx > model.graph
  graft show model.onnx --json)");

}  // namespace
}  // namespace graft::cli
