// Lenses and code actions. Both offer the commands, since some editors have no lenses.
#include "tools/lsp/analysis/trials.h"
#include "tools/lsp/protocol/requests.h"

namespace graft::lsp {
namespace {

bool HasModelLens(const Request& request, const Syntax& item) {
  return item.tag == Tag::kRule && !request.workspace.settings.model.empty();
}

// Returns the commands for the item's trials, with their last results in their titles.
std::vector<Json> TrialCommands(const Request& request, const std::string& uri,
                                const Syntax& item) {
  std::vector<Json> commands;
  bool has_counterexample = false;
  for (const Trial& trial : Trials()) {
    if (trial.item != item.tag) continue;
    const std::string name(item[0].text());
    const auto found = request.findings.trials.find({name, std::string(trial.command)});
    const TrialState state = found != request.findings.trials.end() ? found->second : TrialState();
    commands.push_back(
        state.running
            ? CommandOf(Cat("cancel ", trial.title), kCancelCommand, uri, name)
            : CommandOf(Cat(trial.title, state.summary.empty() ? "" : ": ", state.summary),
                        trial.command, uri, name));
    has_counterexample |= !state.counterexample.empty();
  }
  if (has_counterexample) {
    commands.push_back(
        CommandOf("insert the counterexample as a test", kInsertCommand, uri, item[0].text()));
  }
  return commands;
}

absl::StatusOr<Json> CurrentProblems(const Request& request, Subject& subject) {
  if (!request.findings.problems.is_null()) return request.findings.problems;
  const std::string& path = subject.file->path();
  if (path.ends_with(".graph")) return Json::array();
  GRAFT_ASSIGN(const LoadedDocument loaded, LoadForProblems(request.workspace, path));
  return DiagnosticsOf(request.workspace, ProblemsOf(subject.project, path, loaded));
}

}  // namespace

absl::StatusOr<Json> Lenses(const Request& request) {
  GRAFT_ASSIGN(const auto subject, Subject::Of(request));
  Json lenses = Json::array();
  if (subject->file->built_in) return lenses;
  for (const Syntax& item : subject->file->items()) {
    if (item.tag != Tag::kRule && item.tag != Tag::kTest) continue;
    const Json range = ToJson(subject->file->lines.RangeOf(item.span.begin, item.span.begin));
    if (HasModelLens(request, item)) {
      const std::string name(item[0].text());
      Json& lens = lenses.emplace_back();
      lens["range"] = range;
      if (request.findings.titles)
        lens["command"] =
            CommandOf(request.findings.TitleOf(name), kWhyCommand, subject->uri, name);
      else
        lens["data"] = {{"uri", subject->uri}, {"rule", name}};
    }
    for (Json& command : TrialCommands(request, subject->uri, item))
      lenses.push_back({{"range", range}, {"command", std::move(command)}});
  }
  return lenses;
}

absl::StatusOr<Json> CodeActions(const Request& request) {
  GRAFT_ASSIGN(const auto subject, Subject::Of(request));
  const File& file = *subject->file;
  const TextRange range = RangeOf(request.params.at("range"));
  const Json& only = At(request.params, "/context/only");
  Json actions = Json::array();
  if (file.built_in) return actions;

  if (!only.is_array() || std::find(only.begin(), only.end(), "quickfix") != only.end()) {
    GRAFT_ASSIGN(const Json problems, CurrentProblems(request, *subject));
    for (const Json& problem : problems) {
      if (!RangeOf(problem["range"]).Touches(range)) continue;
      for (const Json& fix : At(problem, "/data")) {
        actions.push_back({{"title", fix["title"]},
                           {"kind", "quickfix"},
                           {"isPreferred", true},
                           {"diagnostics", Json::array({problem})},
                           {"edit", EditOf(subject->uri, fix["edits"])}});
      }
    }
  }

  // The commands are offered on the item's first line.
  const Syntax* item = file.ItemFrom(file.lines.OffsetOf({range.start.line, INT32_MAX}));
  if (only.is_array() || item == nullptr ||
      file.lines.PositionOf(item->span.begin).line != range.start.line)
    return actions;
  std::vector<Json> commands = TrialCommands(request, subject->uri, *item);
  if (HasModelLens(request, *item))
    commands.push_back(CommandOf("why", kWhyCommand, subject->uri, (*item)[0].text()));
  for (Json& command : commands) {
    actions.push_back(request.abilities.action_literals
                          ? Json{{"title", command["title"]}, {"command", command}}
                          : std::move(command));
  }
  return actions;
}

}  // namespace graft::lsp
