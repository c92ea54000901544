#include "graft/rules.h"

#include <filesystem>
#include <map>

#include "api/bridge.h"
#include "api/plugins.h"
#include "driver/rules.h"

namespace graft_v1 {
namespace {

// As the loader spells the path of an import.
std::string Normal(const std::string& path) {
  return std::filesystem::path(path).lexically_normal().string();
}

// The request reads the texts of `sources`, which must outlive it.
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
  request.read = [texts = std::move(texts), from_disk = request.read](const std::string& path) {
    const auto found = texts.find(Normal(path));
    return found != texts.end() ? std::string(found->second) : from_disk(path);
  };
  return request;
}

absl::StatusOr<graft::Loaded> LoadSources(const RuleSources& sources, graft::Diagnostics& errors) {
  GRAFT_ASSIGN(const graft::LoadRequest request, RequestFor(sources));
  GRAFT_ASSIGN(graft::Loaded loaded, graft::Load(request, errors));
  for (const std::string& dialect : sources.dialects)
    GRAFT_TRY(NeedDialect(loaded.program->catalog, dialect).status());
  for (const Hooks* hooks : {&PluginHooks(), &sources.hooks})
    GRAFT_TRY(Bridge::CheckOperators(*hooks, loaded.program->catalog));
  return loaded;
}

}  // namespace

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
  graft::Diagnostics errors;
  const absl::StatusOr<graft::Loaded> loaded = LoadSources(sources, errors);
  if (diagnostics != nullptr) {
    diagnostics->clear();
    for (const graft::Diagnostic& d : errors.Sorted())
      diagnostics->push_back({d.path, d.line, d.column, d.message, d.excerpt});
    if (!loaded.ok() && !graft::HasDiagnostics(loaded.status()))
      diagnostics->push_back({.message = std::string(loaded.status().message())});
  }
  GRAFT_TRY(loaded.status());
  const bool has_own_files = !sources.files.empty() || !sources.texts.empty();
  return RuleSet(std::make_shared<const Rep>(Rep{loaded->program, has_own_files}));
}

}  // namespace graft_v1
