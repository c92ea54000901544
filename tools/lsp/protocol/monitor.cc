#include "tools/lsp/protocol/monitor.h"

#include <bit>

#include "tools/lsp/analysis/model_run.h"

namespace graft::lsp {
namespace {

absl::Status SendProblems(const Workspace& workspace, const Document& document, bool had_errors,
                          const Emit& emit) {
  Project project(workspace);
  const auto send = [&](const std::vector<Problem>& problems, const std::set<std::string>& reads) {
    emit(Dump({{"problems", DiagnosticsOf(workspace, problems)}, {"reads", reads}}));
    return absl::OkStatus();
  };
  if (document.is_graph()) return send(GraphProblems(*project.Open(document.path)), {});
  // An error needs all built-in items, and mostly lasts for several keystrokes.
  GRAFT_ASSIGN(const LoadedDocument loaded, had_errors ? LoadDocument(workspace, document.path)
                                                       : LoadForProblems(workspace, document.path));
  return send(ProblemsOf(project, document.path, loaded), loaded.identities);
}

absl::Status SendTitles(const Workspace& workspace, const std::string& path, const Emit& emit) {
  GRAFT_ASSIGN(const auto run, ModelRun::Open(workspace, path));
  const ModelRun::Summary summary = run->Summarize();
  emit(
      Dump({{"titles", summary.titles}, {"problems", DiagnosticsOf(workspace, summary.problems)}}));
  return absl::OkStatus();
}

// Each batch is twice as long as the last, since the editor is sent all diagnostics each time.
absl::Status SendMisses(const Workspace& workspace, const std::string& path, size_t focus,
                        const Emit& emit) {
  GRAFT_ASSIGN(const auto run, ModelRun::Open(workspace, path));
  std::vector<const Rule*> rules = run->rules();
  std::ranges::stable_sort(rules, {}, [focus](const Rule* rule) {
    const size_t nearest = std::clamp<size_t>(focus, rule->source.begin, rule->source.end);
    return std::max(nearest, focus) - std::min(nearest, focus);
  });
  std::vector<Problem> batch;
  for (size_t done = 1; done <= rules.size(); ++done) {
    GRAFT_ASSIGN(std::optional<Problem> miss, run->NearestMiss(*rules[done - 1]));
    if (miss) batch.push_back(*std::move(miss));
    if (!batch.empty() && (std::has_single_bit(done) || done == rules.size()))
      emit(Dump(DiagnosticsOf(workspace, std::exchange(batch, {}))));
  }
  return absl::OkStatus();
}

}  // namespace

void Monitor::DocumentChanged(const std::string& uri, const std::string& identity, size_t offset) {
  if (workspace_.documents.contains(uri)) {
    Watched& watched = watched_[uri];
    watched.focus = offset;
    watched.reads.reset();
  } else if (const auto closed = watched_.extract(uri)) {
    jobs_.Cancel(closed.mapped().job);
    for (const auto& then : closed.mapped().waiting) then();
    client_.Notify("textDocument/publishDiagnostics",
                   {{"uri", uri}, {"diagnostics", Json::array()}});
  }
  if (watched_.contains(uri)) Restart(uri);
  for (const auto& [other, watched] : watched_) {
    if (other != uri && (!watched.reads || watched.reads->contains(identity))) Restart(other);
  }
}

void Monitor::FileChanged(const std::string& identity) {
  LookAtModel();
  // The text of an open document counts, whatever is on the disk.
  for (const auto& [uri, document] : workspace_.documents) {
    if (document.identity == identity) return;
  }
  for (const auto& [uri, watched] : watched_) {
    if (!watched.reads || watched.reads->contains(identity)) Restart(uri);
  }
}

void Monitor::SettingsChanged() {
  model_time_ = ModelTime();
  model_failure_shown_ = false;
  lenses_changed_ = true;
  for (const auto& [uri, watched] : watched_) Restart(uri);
}

std::filesystem::file_time_type Monitor::ModelTime() const {
  std::error_code absent;
  return std::filesystem::last_write_time(workspace_.settings.model, absent);
}

void Monitor::LookAtModel() {
  if (!workspace_.settings.model.empty() && ModelTime() != model_time_) SettingsChanged();
}

Findings* Monitor::Find(const std::string& uri) {
  const auto found = watched_.find(uri);
  return found == watched_.end() ? nullptr : &found->second.findings;
}

void Monitor::Updated(const std::string& uri) {
  watched_.at(uri).unpublished = true;
  lenses_changed_ = true;
}

int64_t Monitor::EditionOf(const std::string& uri) const { return watched_.at(uri).edition; }

void Monitor::AwaitTitles(const std::string& uri, std::function<void()> then) {
  const auto found = watched_.find(uri);
  if (found == watched_.end() || found->second.findings.titles) return then();
  found->second.waiting.push_back(std::move(then));
}

void Monitor::Restart(const std::string& uri) {
  Watched& watched = watched_.at(uri);
  jobs_.Cancel(watched.job);
  watched.edition = ++last_edition_;
  watched.reads.reset();
  watched.misses = nullptr;
  watched.findings = {.trials = std::move(watched.findings.trials)};
  for (auto& [key, trial] : watched.findings.trials) {
    lenses_changed_ |= !trial.summary.empty();
    trial = {.running = trial.running, .counterexample = std::move(trial.counterexample)};
  }
  if (!IsBuiltIn(workspace_.documents.at(uri).path)) return Check(uri);
  watched.reads.emplace();
  Counted(uri, absl::OkStatus());
}

void Monitor::Check(const std::string& uri) {
  const auto heard = [this, uri](const std::string& message) {
    Json found = Json::parse(message);
    Watched& watched = watched_.at(uri);
    watched.findings.problems = std::move(found["problems"]);
    const Json& problems = watched.findings.problems;
    watched.had_errors = !problems.empty() && problems[0]["severity"] == Problem::kError;
    watched.reads = found["reads"].get<std::set<std::string>>();
    watched.unpublished = true;
  };
  const auto ended = [this, uri](const absl::Status& status) {
    if (!status.ok()) {
      Watched& watched = watched_.at(uri);
      watched.findings.problems =
          DiagnosticsOf(workspace_, {{.message = std::string(status.message())}});
      watched.unpublished = true;
    }
    if (!status.ok() || workspace_.settings.model.empty() ||
        workspace_.documents.at(uri).is_graph())
      return Counted(uri, absl::OkStatus());
    Count(uri);
  };
  const auto work = [workspace = workspace_, uri,
                     had_errors = watched_.at(uri).had_errors](const Emit& emit) {
    return SendProblems(workspace, workspace.documents.at(uri), had_errors, emit);
  };
  watched_.at(uri).job = jobs_.Add({"check", /*urgent=*/true, work, heard, ended});
}

void Monitor::Count(const std::string& uri) {
  const auto heard = [this, uri](const std::string& message) {
    Json found = Json::parse(message);
    Watched& watched = watched_.at(uri);
    watched.findings.titles.emplace();
    for (const Json& title : found["titles"])
      (*watched.findings.titles)[title[0].get<std::string>()] = title[1].get<std::string>();
    watched.misses = std::move(found["problems"]);
    watched.unpublished |= !watched.misses.empty();
    Counted(uri, absl::OkStatus());
  };
  const auto ended = [this, uri](const absl::Status& status) {
    status.ok() ? FindMisses(uri) : Counted(uri, status);
  };
  const auto work = [workspace = workspace_, uri](const Emit& emit) {
    return SendTitles(workspace, workspace.documents.at(uri).path, emit);
  };
  watched_.at(uri).job = jobs_.Add({"count", /*urgent=*/true, work, heard, ended});
}

void Monitor::Counted(const std::string& uri, const absl::Status& status) {
  Watched& watched = watched_.at(uri);
  if (!watched.findings.titles) watched.findings.titles.emplace();
  watched.findings.model_failure = std::string(status.message());
  if (!status.ok() && !std::exchange(model_failure_shown_, true))
    client_.Show(Urgency::kWarning, Cat("cannot use the model: ", status.message()));
  lenses_changed_ |= !workspace_.settings.model.empty();
  for (const auto& then : std::exchange(watched.waiting, {})) then();
}

void Monitor::FindMisses(const std::string& uri) {
  const auto heard = [this, uri](const std::string& message) {
    Watched& watched = watched_.at(uri);
    for (Json& miss : Json::parse(message)) watched.misses.push_back(std::move(miss));
    watched.unpublished = true;
  };
  const auto ended = [this](const absl::Status& status) {
    if (!status.ok() && !std::exchange(model_failure_shown_, true))
      client_.Show(Urgency::kWarning, Cat("cannot find the nearest misses: ", status.message()));
  };
  const auto work = [workspace = workspace_, uri,
                     focus = watched_.at(uri).focus](const Emit& emit) {
    return SendMisses(workspace, workspace.documents.at(uri).path, focus, emit);
  };
  watched_.at(uri).job = jobs_.Add({"misses", /*urgent=*/false, work, heard, ended});
}

void Monitor::Publish() {
  for (auto& [uri, watched] : watched_) {
    const Findings& findings = watched.findings;
    if (findings.problems.is_null() || !std::exchange(watched.unpublished, false)) continue;
    Json all = findings.problems;
    for (const Json& miss : watched.misses) all.push_back(miss);
    for (const auto& [key, trial] : findings.trials) {
      if (!trial.diagnostic.is_null()) all.push_back(trial.diagnostic);
    }
    client_.Notify("textDocument/publishDiagnostics",
                   {{"uri", uri},
                    {"version", workspace_.documents.at(uri).version},
                    {"diagnostics", std::move(all)}});
  }
  if (std::exchange(lenses_changed_, false) && client_.abilities.refreshes_lenses)
    client_.Ask("workspace/codeLens/refresh", Json());
}

}  // namespace graft::lsp
