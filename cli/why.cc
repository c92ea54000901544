#include <nlohmann/json.hpp>

#include "cli/common_flags.h"
#include "cli/output.h"
#include "cli/picture.h"
#include "debug/find_node.h"
#include "debug/why/picture.h"
#include "debug/why/text.h"
#include "driver/constraints.h"
#include "driver/rules.h"

namespace graft::cli {
namespace {

Json ToJson(const Place& place) { return {{"op", place.op}, {"name", place.name}}; }

Json ToJson(Span span) {
  return {{"file", span.file->path},
          {"line", span.line()},
          {"column", span.column()},
          {"text", span.text()}};
}

Json ToJson(const MissGroup& group) {
  const Miss& miss = group.first;
  Json notes = Json::array();
  for (const Miss::Note& note : miss.notes) {
    notes.push_back({{"text", note.text}});
    if (note.span.file != nullptr) notes.back()["source"] = ToJson(note.span);
  }
  Json nodes = Json::array();
  for (const Place& root : group.roots) nodes.push_back(ToJson(root));
  return {{"rule", miss.rule->name},
          {"reason", ReasonName(miss.reason)},
          {"source", ToJson(miss.span)},
          {"message", miss.message},
          {"notes", notes},
          {"hint", miss.hint},
          {"nodes", nodes}};
}

Json ToJson(const Explanation& explanation) {
  Json fired = Json::array();
  for (const Firing& firing : explanation.fired)
    fired.push_back({{"rule", firing.rule->name}, {"node", ToJson(firing.root)}});
  Json misses = Json::array();
  for (const MissGroup& group : explanation.misses) misses.push_back(ToJson(group));
  return {{"version", 1},           {"rule", explanation.subject->name},
          {"ran", explanation.ran}, {"fired", fired},
          {"misses", misses},       {"notes", explanation.remarks}};
}

class WhyCommand final : public Command {
  void Declare(Flags& flags) override {
    flags.Add("RULE", rule_, "", "A rule, or a group or pipeline for all its rules").Required();
    AddModel(flags, model_);
    flags.Add("--at", at_, "NODE", "Only the attempts that start at this node or reach it");
    flags.Add("--limit", limit_, "N", "Show so many reasons, the nearest misses first (5)");
    rules_.Declare(flags);
    about_model_.Declare(flags);
    picture_.Declare(flags);
    AddJson(flags, json_);
  }

  absl::StatusOr<Exit> Run() override {
    GRAFT_ASSIGN(const Loaded loaded, LoadRules(rules_.files));
    GRAFT_ASSIGN(Model model, ReadModel(model_, loaded.program));
    Graph& graph = model.graph;
    GRAFT_ASSIGN(const Knob* rule, FindKnob(*loaded.program, graph.dialect(), rule_));
    GRAFT_ASSIGN(const Plan plan, ChoosePlan(*loaded.program, graph.dialect(), rules_.selection()));
    GRAFT_TRY(ChangeInterface(graph, about_model_.interface, Format::kText));

    WhyOptions options = {&plan};
    GRAFT_ASSIGN(options.rewrite.input_ranges, ParseAssumptions(graph, about_model_.assumptions));
    GRAFT_ASSIGN(SkippedNodes skipped, SkippedNodes::Matching(graph, about_model_.skipped_nodes));
    if (!about_model_.skipped_nodes.empty()) options.rewrite.overseer = &skipped;
    if (!at_.empty()) {
      GRAFT_ASSIGN(options.at, FindNode(graph, at_));
    }
    GRAFT_ASSIGN(const Explanation explanation, Why(graph, *rule, options));
    if (picture_.wanted()) {
      GRAFT_ASSIGN(const std::string dot,
                   DrawExplanation(graph, options, explanation, picture_.radius));
      GRAFT_TRY(WritePicture(picture_.path, dot));
    }
    Print(json_ ? Dump(ToJson(explanation)) : ExplanationText(explanation, limit_));
    return explanation.fired.empty() ? kFinding : kSuccess;
  }

  std::string rule_;
  std::string model_;
  std::string at_;
  int64_t limit_ = 5;
  RuleFlags rules_;
  ModelFlags about_model_;
  PictureFlags picture_;
  bool json_ = false;
};

const Registration<WhyCommand> kWhy(
    30, "why", "Tell where a rule fires, and why it misses elsewhere",
    R"(  graft why my_rule model.onnx --rules my.graft     in the run that `apply` makes with these flags
  graft why my_rule model.onnx --rules my.graft --at /layer.0/Softmax --picture miss.svg
  graft why pad_v2_to_pad model.tflite              a built-in rule, in the default pipeline
  graft why pad_v2_to_pad model.tflite --pipeline none   on the model as it is

The exit status is 1 if the rule fires nowhere.)");

}  // namespace
}  // namespace graft::cli
