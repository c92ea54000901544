#include "dsl/sema/unit_reader.h"

#include <filesystem>
#include <map>

#include "dsl/sema/built_in_files.h"
#include "dsl/sema/built_in_items.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxImportDepth = 100;

// The keyword may be misspelt.
bool IsBrokenImport(const Syntax& item) {
  return item.tag == Tag::kBroken &&
         (item.text().starts_with("import") || item.text().ends_with(".graft\""));
}

class UnitReader {
 public:
  UnitReader(const LoadRequest& request, Library& library) : request_(request), library_(library) {}

  Unit Parse(SourceFile file) {
    file.text = WithoutBom(file.text);
    const SourceFile& kept = library_.program.files.emplace_back(std::move(file));
    const size_t errors = library_.diagnostics.count();
    Unit unit = {&kept, std::make_shared<const SyntaxTree>(ParseRules(kept, library_.diagnostics))};
    if (library_.diagnostics.count() == errors) return unit;
    unit.lacks_names = unit.items().empty();  // It is not text.
    for (const Syntax& item : unit.items()) {
      if (item.tag == Tag::kBroken) library_.LoseNamesIn(item);
      for (const Syntax& member : item.children) {
        if (member.tag == Tag::kBroken) library_.LoseNamesIn(member);
      }
    }
    return unit;
  }

  // An `abridged` text takes the place of the file's own.
  void AddBuiltInFirst(NeededFile needed, std::optional<std::string> abridged) {
    SourceFile file = *needed.file;
    if (abridged || request_.tests != LoadRequest::Tests::kBuiltIn)
      file.text = library_.program.texts.emplace_back(abridged ? std::move(*abridged)
                                                               : WithoutTests(file.text));
    Unit& unit = library_.units.emplace_front(Parse(std::move(file)));
    unit.is_abridged = abridged.has_value();
    unit.built_in = true;
    unit.hides_helpers = !IsLibraryFile(*needed.file);
    unit.idle_targets = std::move(needed.idle_targets);
    unit.visible.insert(&unit);
  }

  absl::StatusOr<Unit*> Read(const fs::path& path, int depth) {
    std::error_code ignored;  // A file that cannot be resolved cannot be read either.
    const auto [entry, is_new] =
        units_.try_emplace(fs::weakly_canonical(fs::absolute(path, ignored), ignored), nullptr);
    if (entry->second != nullptr) return entry->second;
    if (!is_new)
      return Invalid("this import makes a cycle: ", path.string(),
                     " imports this file, directly or not");
    absl::StatusOr<std::string> text = depth < kMaxImportDepth
                                           ? request_.read(path.string())
                                           : Invalid("imports are nested too deep");
    if (!text.ok()) {
      units_.erase(entry);
      return text.status();
    }
    Unit unit = Parse({path.string(), library_.program.texts.emplace_back(*std::move(text))});
    for (const Syntax& item : unit.items()) {
      unit.lacks_names |= IsBrokenImport(item);
      if (item.tag != Tag::kImport) continue;
      const auto imported =
          Read((path.parent_path() / Unquoted(item[0], library_.diagnostics)).lexically_normal(),
               depth + 1);
      if (imported.ok()) {
        unit.visible.insert((*imported)->visible.begin(), (*imported)->visible.end());
        unit.lacks_names |= (*imported)->lacks_names;
      } else {
        library_.Error(item, imported.status().message());
        unit.lacks_names = true;
      }
    }
    entry->second = &library_.units.emplace_back(std::move(unit));
    entry->second->visible.insert(entry->second);
    return entry->second;
  }

 private:
  const LoadRequest& request_;
  Library& library_;
  std::map<fs::path, Unit*> units_;  // Null while its imports are being read.
};

}  // namespace

absl::Status ReadUnits(const LoadRequest& request, bool only_needed, Library& library) {
  UnitReader reader(request, library);
  for (const std::string& path : request.paths) {
    GRAFT_ASSIGN(Unit * unit, reader.Read(path, 0));
    unit->imported = false;
  }
  // After an error all is loaded anew, so checking this much would be wasted.
  if (only_needed) GRAFT_TRY(library.diagnostics.ToStatus());
  std::vector<NeededFile> needed;
  std::vector<std::string> abridged;
  if (!only_needed) {
    for (const SourceFile& file : request.built_in) needed.push_back({&file});
  } else {
    std::vector<std::string_view> own_texts;
    for (const Unit& unit : library.units) own_texts.push_back(unit.file->text);
    // A test's graph may name a domain.
    const bool may_stand_alone = request.names && request.tests == LoadRequest::Tests::kNone;
    needed = NeededFiles(request.built_in, request.dialects, own_texts, may_stand_alone);
    if (request.names) abridged = AbridgedTexts(needed, *request.names, own_texts);
  }
  for (size_t i = needed.size(); i-- > 0;) {
    if (abridged.empty()) {
      reader.AddBuiltInFirst(std::move(needed[i]), std::nullopt);
    } else if (!abridged[i].empty()) {
      reader.AddBuiltInFirst(std::move(needed[i]), std::move(abridged[i]));
    }
  }
  return absl::OkStatus();
}

}  // namespace graft
