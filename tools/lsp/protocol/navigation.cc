// The requests about where names are defined and used.
#include <absl/strings/ascii.h>

#include "tools/lsp/language/descriptions.h"
#include "tools/lsp/language/references.h"
#include "tools/lsp/protocol/requests.h"

namespace graft::lsp {
namespace {

// Finding a file's URI takes the disk, so it is done once.
class Locator {
 public:
  explicit Locator(const Workspace& workspace) : workspace_(workspace) {}

  absl::StatusOr<Json> LocationOf(const File& file, Span span) {
    if (!uris_.contains(&file)) {
      GRAFT_ASSIGN(std::string uri, workspace_.UriOf(file.path()));
      uris_[&file] = std::move(uri);
    }
    return Json{{"uri", uris_[&file]}, {"range", ToJson(file.RangeOf(span))}};
  }

 private:
  const Workspace& workspace_;
  std::map<const File*, std::string> uris_;
};

// Returns the protocol's SymbolKind, or 0 for what is not listed.
int KindOf(Tag tag) {
  static constexpr std::pair<Tag, int> kKinds[] = {
      {Tag::kDialect, 3}, {Tag::kPipeline, 4}, {Tag::kBackend, 5}, {Tag::kRule, 6},
      {Tag::kPass, 6},    {Tag::kOp, 9},       {Tag::kEnum, 10},   {Tag::kFunction, 12},
      {Tag::kExtern, 12}, {Tag::kGroup, 18},   {Tag::kOps, 18},    {Tag::kPattern, 23},
      {Tag::kTest, 24},   {Tag::kTypes, 26}};
  const auto* found = std::ranges::find(kKinds, tag, &std::pair<Tag, int>::first);
  return found == std::end(kKinds) ? 0 : found->second;
}

Json NestedSymbols(const File& file, const Syntax& parent) {
  Json list = Json::array();
  for (const Syntax& item : parent.children) {
    if (KindOf(item.tag) == 0) continue;
    const std::string_view text = item.text();
    list.push_back({{"name", item[0].text()},
                    {"detail", text.substr(0, text.find_first_of(" \t\r\n\"/"))},
                    {"kind", KindOf(item.tag)},
                    {"range", ToJson(file.RangeOf(item.span))},
                    {"selectionRange", ToJson(file.RangeOf(item[0].span))}});
    if (item.tag == Tag::kDialect) list.back()["children"] = NestedSymbols(file, item);
  }
  return list;
}

// Returns whether the name has the query's characters in their order, whatever their case.
bool Fits(std::string_view name, std::string_view query) {
  for (const char c : name) {
    if (!query.empty() && absl::ascii_tolower(c) == absl::ascii_tolower(query[0]))
      query.remove_prefix(1);
  }
  return query.empty();
}

absl::Status AddSymbols(Locator& locator, const File& file, const Syntax& parent,
                        std::string_view query, Json& list) {
  for (const Syntax& item : parent.children) {
    if (KindOf(item.tag) != 0 && Fits(item[0].text(), query)) {
      GRAFT_ASSIGN(const Json location, locator.LocationOf(file, item.span));
      list.push_back(
          {{"name", item[0].text()}, {"kind", KindOf(item.tag)}, {"location", location}});
      if (parent.tag == Tag::kDialect) list.back()["containerName"] = parent[0].text();
    }
    if (item.tag == Tag::kDialect) GRAFT_TRY(AddSymbols(locator, file, item, query, list));
  }
  return absl::OkStatus();
}

Symbols SymbolsAt(Subject& subject) {
  return MentionAt(subject.InSight(), subject.Offset()).value_or(Mention()).symbols;
}

}  // namespace

absl::StatusOr<Json> Definitions(const Request& request) {
  GRAFT_ASSIGN(const auto subject, Subject::Of(request));
  Locator locator(request.workspace);
  Json list = Json::array();
  const Syntax* item = subject->file->ItemFrom(subject->Offset());
  if (item != nullptr && item->tag == Tag::kImport && subject->Offset() <= item->span.end) {
    if (const File* imported = subject->project.Open(subject->file->ImportPath(*item))) {
      GRAFT_ASSIGN(list.emplace_back(), locator.LocationOf(*imported, {}));
    }
  }
  for (const Symbol& symbol : SymbolsAt(*subject)) {
    GRAFT_ASSIGN(list.emplace_back(), locator.LocationOf(*symbol.file, symbol.name->span));
  }
  return list;
}

absl::StatusOr<Json> References(const Request& request) {
  GRAFT_ASSIGN(const auto subject, Subject::Of(request));
  const bool with_definitions = At(request.params, "/context/includeDeclaration") != false;
  Locator locator(request.workspace);
  Json list = Json::array();
  for (const Reference& each :
       ReferencesTo(subject->project, *subject->file, SymbolsAt(*subject))) {
    if (each.defines && !with_definitions) continue;
    GRAFT_ASSIGN(list.emplace_back(), locator.LocationOf(*each.file, each.span));
  }
  return list;
}

absl::StatusOr<Json> Highlights(const Request& request) {
  constexpr int kRead = 2;
  constexpr int kWrite = 3;
  GRAFT_ASSIGN(const auto subject, Subject::Of(request));
  Json list = Json::array();
  for (const Reference& each :
       ReferencesIn(subject->project, *subject->file, SymbolsAt(*subject))) {
    list.push_back({{"range", ToJson(each.file->RangeOf(each.span))},
                    {"kind", each.defines ? kWrite : kRead}});
  }
  return list;
}

absl::StatusOr<Json> PrepareRename(const Request& request) {
  GRAFT_ASSIGN(const auto subject, Subject::Of(request));
  const std::optional<Mention> mention = MentionAt(subject->InSight(), subject->Offset());
  if (!mention) return Json();
  GRAFT_TRY(CheckRenamable(*mention));
  return ToJson(subject->file->RangeOf(mention->span));
}

absl::StatusOr<Json> Rename(const Request& request) {
  GRAFT_ASSIGN(const auto subject, Subject::Of(request));
  const std::string name = StringAt(request.params, "/newName");
  const std::optional<Mention> mention = MentionAt(subject->InSight(), subject->Offset());
  if (!mention) return Invalid("there is no name here, or its item has a syntax error");
  GRAFT_ASSIGN(const std::vector<Reference> places,
               PlacesToRename(subject->project, *subject->file, *mention, name));
  Locator locator(request.workspace);
  Json changes = Json::object();
  for (const Reference& place : places) {
    GRAFT_ASSIGN(const Json location, locator.LocationOf(*place.file, place.span));
    changes[StringAt(location, "/uri")].push_back(TextEdit(place.file->RangeOf(place.span), name));
  }
  return Json{{"changes", changes}};
}

absl::StatusOr<Json> DocumentSymbols(const Request& request) {
  GRAFT_ASSIGN(const auto subject, Subject::Of(request));
  const File& file = *subject->file;
  if (request.abilities.nested_symbols) return NestedSymbols(file, file.tree.root);
  Locator locator(request.workspace);
  Json list = Json::array();
  GRAFT_TRY(AddSymbols(locator, file, file.tree.root, "", list));
  return list;
}

absl::StatusOr<Json> WorkspaceSymbols(const Request& request) {
  const std::string query = StringAt(request.params, "/query");
  Project project(request.workspace);
  std::vector<const File*> files;
  for (const std::string& path : request.workspace.RuleFiles()) {
    const File* file = project.Open(path);
    if (file != nullptr && std::ranges::count(files, file) == 0) files.push_back(file);
  }
  Locator locator(request.workspace);
  Json list = Json::array();
  for (const File* file : files)
    GRAFT_TRY(AddSymbols(locator, *file, file->tree.root, query, list));
  return list;
}

}  // namespace graft::lsp
