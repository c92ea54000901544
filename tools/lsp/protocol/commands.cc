#include "tools/lsp/protocol/commands.h"

#include <absl/strings/str_replace.h>

#include "tools/lsp/analysis/model_run.h"

namespace graft::lsp {
namespace {

const Trial* FindTrial(std::string_view command) {
  const auto found = std::ranges::find(Trials(), command, &Trial::command);
  return found == Trials().end() ? nullptr : &*found;
}

absl::StatusOr<const Syntax*> FindItem(const File& file, Tag tag, std::string_view name) {
  for (const Syntax& item : file.items()) {
    if (item.tag == tag && item[0].text() == name) return &item;
  }
  return Invalid(name, " is not in this file, or has a syntax error");
}

absl::StatusOr<Json> RunTrial(const Workspace& workspace, const Trial& trial,
                              const std::string& path, const std::string& name) {
  Project project(workspace);
  GRAFT_ASSIGN(const LoadedDocument loaded, LoadDocument(workspace, path));
  const File& file = *project.Open(path);
  GRAFT_ASSIGN(const Syntax* item, FindItem(file, trial.item, name));
  GRAFT_ASSIGN(const TrialResult result, trial.run(loaded, path, name));
  const std::string message =
      Cat(trial.title, ' ', name, ": ", result.summary, result.details.empty() ? "" : ": ",
          result.details.substr(0, result.details.find_last_not_of('\n') + 1));
  Json json = {{"summary", result.summary}, {"message", message}, {"failed", result.failed}};
  if (!result.counterexample.empty()) json["counterexample"] = result.counterexample;
  if (result.failed) {
    const Problem problem = {file.RangeOf((*item)[0].span), Problem::kWarning,
                             std::string(trial.title), message};
    json["diagnostic"] = DiagnosticsOf(workspace, {problem})[0];
  }
  return json;
}

absl::StatusOr<Json> Explain(const Workspace& workspace, const std::string& path,
                             const std::string& name) {
  if (workspace.settings.model.empty()) return Invalid("the setting `model` names no model");
  GRAFT_ASSIGN(const auto run, ModelRun::Open(workspace, path));
  const Rule* rule = run->FindRule(name);
  if (rule == nullptr)
    return Invalid('`', name, "` has an error, or is not for the model's dialect");
  GRAFT_ASSIGN(const std::string text, run->Explanation(*rule));
  return Json{{"message", text}};
}

// Returns the edit that puts the test below the line on which the rule ends.
absl::StatusOr<Json> Insertion(const Workspace& workspace, const std::string& uri,
                               const std::string& name, const std::string& test) {
  Project project(workspace);
  const File* file = project.Open(workspace.documents.at(uri).path);
  if (file == nullptr) return Invalid("this file cannot be changed");
  GRAFT_ASSIGN(const Syntax* rule, FindItem(*file, Tag::kRule, name));
  const size_t line_end =
      std::min(file->text.size(), file->text.find_first_of("\r\n", rule->span.end));
  const size_t at = file->ItemFrom(line_end) == rule ? line_end : rule->span.end;
  std::string text = Cat("\n\n", test.substr(0, test.find_last_not_of('\n') + 1));
  if (file->text.find("\r\n") != std::string::npos) absl::StrReplaceAll({{"\n", "\r\n"}}, &text);
  return EditOf(uri, Json::array({TextEdit(file->lines.RangeOf(at, at), text)}));
}

}  // namespace

std::vector<std::string_view> Commands::Names() {
  std::vector<std::string_view> names = {kWhyCommand, kCancelCommand, kInsertCommand};
  for (const Trial& trial : Trials()) names.push_back(trial.command);
  return names;
}

void Commands::Execute(const Json& id, const Json& params) {
  const Json& arguments = params.at("arguments");
  const Running running = {id, StringAt(params, "/command"), arguments.at(0).get<std::string>(),
                           arguments.at(1).get<std::string>()};
  if (std::ranges::count(Names(), running.command) == 0)
    return client_.Refuse(id, ErrorCode::kInvalidParams, Cat("no command is ", running.command));
  if (!workspace_.documents.contains(running.uri))
    return client_.Refuse(id, ErrorCode::kInvalidParams, Cat(running.uri, " is not open"));
  if (running.command == kInsertCommand) return Insert(running);

  CancelIf([&](const std::string& /*token*/, const Running& other) {
    return other.uri == running.uri && other.name == running.name &&
           (other.command == running.command || running.command == kCancelCommand);
  });
  if (running.command == kCancelCommand) return client_.Answer(id, "null");
  const std::string path = workspace_.documents.at(running.uri).path;
  const Trial* trial = FindTrial(running.command);
  if (trial != nullptr) {
    monitor_.Find(running.uri)->trials[{running.name, running.command}] = {.running = true};
    monitor_.Updated(running.uri);
  }
  Start(running, trial != nullptr ? trial->title : "why",
        [trial, path, name = running.name](const Workspace& workspace) {
          return trial != nullptr ? RunTrial(workspace, *trial, path, name)
                                  : Explain(workspace, path, name);
        });
}

void Commands::Start(Running running, std::string_view title, const Work& work) {
  const std::string token = Cat("graft/", ++started_);
  running.edition = monitor_.EditionOf(running.uri);
  running.job = jobs_.Add({
      .kind = running.command,
      .work = [work, workspace = workspace_](const Emit& emit) -> absl::Status {
        GRAFT_ASSIGN(const Json result, work(workspace));
        emit(Dump(result));
        return absl::OkStatus();
      },
      .heard = [this,
                token](const std::string& text) { running_.at(token).result = Json::parse(text); },
      .ended = [this, token](const absl::Status& status) { Ended(token, status); },
  });
  const Json begin = {
      {"kind", "begin"}, {"title", Cat(title, ' ', running.name)}, {"cancellable", true}};
  running_[token] = std::move(running);
  if (!client_.abilities.shows_progress) return;
  client_.Ask("window/workDoneProgress/create", {{"token", token}},
              [this, token, begin](const Json& response) {
                if (!running_.contains(token) || response.contains("error")) return;
                running_.at(token).shows_progress = true;
                client_.Notify("$/progress", {{"token", token}, {"value", begin}});
              });
}

Commands::Running Commands::Take(const std::string& token) {
  Running running = std::move(running_.extract(token).mapped());
  if (running.shows_progress)
    client_.Notify("$/progress", {{"token", token}, {"value", {{"kind", "end"}}}});
  if (monitor_.Find(running.uri)->trials.erase({running.name, running.command}) > 0)
    monitor_.Updated(running.uri);
  return running;
}

void Commands::Ended(const std::string& token, const absl::Status& status) {
  const Running running = Take(token);
  if (status.ok()) return Conclude(running);
  client_.Refuse(running.id, ErrorCode::kRequestFailed, std::string(status.message()));
}

void Commands::Conclude(const Running& running) {
  const Json& result = running.result;
  if (FindTrial(running.command) != nullptr) {
    TrialState& state = monitor_.Find(running.uri)->trials[{running.name, running.command}];
    state.counterexample = result.value("counterexample", "");
    if (running.edition == monitor_.EditionOf(running.uri)) {
      state.summary = StringAt(result, "/summary");
      state.diagnostic = At(result, "/diagnostic");
    }
  }
  client_.Show(At(result, "/failed") == true ? Urgency::kWarning : Urgency::kInfo,
               StringAt(result, "/message"));
  client_.Answer(running.id, Dump(result));
}

void Commands::Insert(const Running& running) {
  auto& trials = monitor_.Find(running.uri)->trials;
  const auto found = std::ranges::find_if(trials, [&](const auto& trial) {
    return trial.first.first == running.name && !trial.second.counterexample.empty();
  });
  const absl::StatusOr<Json> edit =
      found == trials.end()
          ? Invalid("no counterexample to `", running.name, "` has been found")
          : Insertion(workspace_, running.uri, running.name, found->second.counterexample);
  if (!edit.ok())
    return client_.Refuse(running.id, ErrorCode::kRequestFailed,
                          std::string(edit.status().message()));
  client_.Ask("workspace/applyEdit", {{"label", "Insert the counterexample"}, {"edit", *edit}},
              [this, uri = running.uri, key = found->first](const Json& response) {
                Findings* findings = monitor_.Find(uri);
                if (findings == nullptr || At(response, "/result/applied") != true) return;
                findings->trials[key].counterexample.clear();
                monitor_.Updated(uri);
              });
  client_.Answer(running.id, "null");
}

void Commands::CancelIf(const std::function<bool(const std::string&, const Running&)>& test) {
  std::vector<std::string> tokens;
  for (const auto& [token, running] : running_) {
    if (test(token, running)) tokens.push_back(token);
  }
  for (const std::string& token : tokens) {
    const Running running = Take(token);
    jobs_.Cancel(running.job);
    client_.Refuse(running.id, ErrorCode::kRequestCancelled, "cancelled");
  }
}

void Commands::CancelRequest(const Json& id) {
  CancelIf([&](const std::string& /*token*/, const Running& each) { return each.id == id; });
}

void Commands::CancelProgress(const Json& token) {
  CancelIf([&](const std::string& its, const Running& /*each*/) { return token == its; });
}

void Commands::CancelDocument(const std::string& uri) {
  CancelIf([&](const std::string& /*token*/, const Running& each) { return each.uri == uri; });
}

void Commands::CancelAll() {
  CancelIf([](const std::string& /*token*/, const Running& /*each*/) { return true; });
}

}  // namespace graft::lsp
