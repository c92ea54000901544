#include "graft/rules.h"

#include <filesystem>
#include <map>

#include "api/bridge.h"
#include "api/sources.h"
#include "driver/rules.h"
#include "driver/selection.h"

namespace graft_v1 {
namespace {

// Returns the path as the loader spells that of an import.
std::string Normal(const std::string& path) {
  return std::filesystem::path(path).lexically_normal().string();
}

}  // namespace

absl::StatusOr<graft::LoadRequest> RequestFor(const RuleSources& sources) {
  GRAFT_ASSIGN(std::vector<std::string> paths, graft::RuleFilesIn(sources.files));
  std::map<std::string, std::string_view> texts;
  for (const RuleSources::Text& text : sources.texts) {
    if (text.name.empty()) return Invalid("a text of rules needs a name");
    if (std::ranges::count(paths, Normal(text.name), Normal) > 0)
      return Invalid("two sources of rules have the name ", text.name);
    texts[Normal(text.name)] = text.text;
    paths.push_back(text.name);
  }
  graft::LoadRequest request = graft::StandardRequest(std::move(paths));
  request.registry = Bridge::Extend(request.registry, sources.hooks);
  request.dialects = sources.dialects;
  if (!sources.dialects.empty()) request.names = sources.names;
  request.read = [texts = std::move(texts), from_disk = request.read](const std::string& path) {
    const auto found = texts.find(Normal(path));
    return found != texts.end() ? std::string(found->second) : from_disk(path);
  };
  return request;
}

void AskForTests(graft::LoadRequest& request) {
  using Tests = graft::LoadRequest::Tests;
  request.tests = request.paths.empty() ? Tests::kBuiltIn : Tests::kOwn;
}

absl::StatusOr<graft::Loaded> LoadSources(const RuleSources& sources,
                                          const graft::LoadRequest& request,
                                          std::vector<Diagnostic>* errors) {
  graft::Diagnostics diagnostics;
  auto loaded = CatchingHookFailure([&]() -> absl::StatusOr<graft::Loaded> {
    GRAFT_ASSIGN(graft::Loaded all, graft::Load(request, diagnostics));
    for (const std::string& dialect : sources.dialects) {
      if (!sources.names) GRAFT_TRY(NeedDialect(all.program->catalog, dialect).status());
    }
    GRAFT_TRY(Bridge::CheckOperators(sources.hooks, all.program->catalog));
    return all;
  });
  if (errors != nullptr) *errors = ErrorsOf(loaded.status(), diagnostics);
  return loaded;
}

std::vector<std::string> OwnFiles(const graft::Program& program) {
  std::vector<std::string> paths;
  for (const graft::SourceFile& file : program.files) {
    if (!file.path.starts_with(graft::kBuiltInFolder)) paths.push_back(file.path);
  }
  return paths;
}

Diagnostic DiagnosticOf(const graft::Diagnostic& diagnostic) {
  return {diagnostic.path, diagnostic.line, diagnostic.column, diagnostic.message,
          diagnostic.excerpt};
}

std::vector<Diagnostic> ErrorsOf(const absl::Status& status,
                                 const graft::Diagnostics& diagnostics) {
  std::vector<Diagnostic> errors;
  if (!status.ok() && !graft::HasDiagnostics(status))
    errors.push_back({.message = std::string(status.message())});
  for (const graft::Diagnostic& each : diagnostics.Sorted()) errors.push_back(DiagnosticOf(each));
  return errors;
}

SourceText SourceOf(graft::Span span) {
  return {span.file->path, span.line(), span.column(), std::string(span.text())};
}

bool HoldsDiagnostics(const absl::Status& status) { return graft::HasDiagnostics(status); }

absl::StatusOr<const graft::Dialect*> NeedDialect(const graft::Catalog& catalog,
                                                  std::string_view name) {
  if (const graft::Dialect* dialect = catalog.FindDialect(name)) return dialect;
  std::vector<std::string_view> names;
  for (const graft::Dialect& known : catalog.dialects()) names.push_back(known.name);
  return Invalid("the rule set has no dialect `", name, '`', graft::Suggestion(name, names));
}

const char* Version() {
  static const std::string kVersion =
      Cat(GRAFT_VERSION_MAJOR, '.', GRAFT_VERSION_MINOR, '.', GRAFT_VERSION_PATCH);
  return kVersion.c_str();
}

absl::StatusOr<RuleSet> RuleSet::Compile(const RuleSources& sources,
                                         std::vector<Diagnostic>* diagnostics) {
  const absl::StatusOr<graft::LoadRequest> request = RequestFor(sources);
  if (diagnostics != nullptr) *diagnostics = ErrorsOf(request.status(), {});
  GRAFT_TRY(request.status());
  GRAFT_ASSIGN(const graft::Loaded loaded, LoadSources(sources, *request, diagnostics));
  Rep rep = {loaded.program, !request->paths.empty()};
  for (const RuleSources::Text& text : sources.texts) rep.texts.insert(Normal(text.name));
  return RuleSet(std::make_shared<const Rep>(std::move(rep)));
}

std::vector<std::string> RuleSet::files() const {
  std::vector<std::string> paths = OwnFiles(*rep_->program);
  std::erase_if(paths,
                [this](const std::string& path) { return rep_->texts.contains(Normal(path)); });
  return paths;
}

std::vector<RuleSet::OptIn> RuleSet::OptIns(std::string_view pipeline) const {
  std::vector<OptIn> members;
  for (const auto& [name, needs] : graft::OptInMembers(*rep_->program, pipeline))
    members.push_back({name, needs});
  return members;
}

}  // namespace graft_v1
