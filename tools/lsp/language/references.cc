#include "tools/lsp/language/references.h"

#include <absl/functional/function_ref.h>
#include <absl/strings/ascii.h>

#include "dsl/sema/library.h"
#include "tools/lsp/language/built_ins.h"

namespace graft::lsp {
namespace {

bool HasWord(std::string_view text, std::string_view word) {
  const auto in_word = [&](size_t at) {
    return at < text.size() && (absl::ascii_isalnum(text[at]) || text[at] == '_');
  };
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!in_word(at - 1) && !in_word(at + word.size())) return true;
  }
  return false;
}

bool Overlap(const Symbols& some, const Symbols& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

// Calls `visit` with each mention of the name in the items that can see `symbol`.
void ForEachMention(Project& project, const File& file, const Symbol& symbol, std::string_view name,
                    absl::FunctionRef<void(const Mention&)> visit) {
  if (!HasWord(file.text, name)) return;
  const Sight sight(project, file);
  for (const Syntax& item : file.items()) {
    if (symbol.is_variable && &item != symbol.file->ItemFrom(symbol.name->span.begin)) continue;
    if (!HasWord(item.text(), name)) continue;
    for (const Mention& mention : MentionsIn(sight, item)) {
      if (mention.span.text() == name) visit(mention);
    }
  }
}

// Returns the files that can see one of the symbols.
std::vector<const File*> Audience(Project& project, const File& from, const Symbols& symbols) {
  if (symbols[0].is_variable) return {&from};
  std::vector<const File*> files = project.WithImports(from);
  const auto add = [&](const File* file) {
    if (file != nullptr && std::ranges::count(files, file) == 0) files.push_back(file);
  };
  for (const std::string& path : project.workspace().RuleFiles()) add(project.Open(path));
  for (size_t i = 0; i < files.size(); ++i)
    std::ranges::for_each(project.WithImports(*files[i]), add);
  if (std::ranges::any_of(symbols, [](const Symbol& symbol) { return symbol.file->built_in; })) {
    for (const File& file : Project::BuiltIns()) add(&file);
    return files;
  }
  std::erase_if(files, [&](const File* file) {
    return std::ranges::none_of(project.WithImports(*file), [&](const File* seen) {
      return std::ranges::count(symbols, seen, &Symbol::file) > 0;
    });
  });
  return files;
}

const Syntax* BrokenPartWith(const Syntax& syntax, std::string_view name) {
  if (syntax.tag == Tag::kBroken) return HasWord(syntax.text(), name) ? &syntax : nullptr;
  for (const Syntax& child : syntax.children) {
    if (const Syntax* broken = BrokenPartWith(child, name)) return broken;
  }
  return nullptr;
}

absl::Status CheckSpelling(const Symbol& symbol, const std::string& name) {
  const File trial("name", Cat("pass ", name));
  if (trial.items().size() != 1 || trial.items()[0].tag != Tag::kPass ||
      trial.items()[0][0].text() != name || name == "_")
    return Invalid('`', name, "` cannot be a name");
  if (symbol.tag() != Tag::kArg && IsOperatorName(name) != IsOperatorName(symbol.text())) {
    return Invalid("like `", symbol.text(), "`, the new name must ",
                   IsOperatorName(name) ? "not " : "", "start with a capital letter");
  }
  if (DTypeNamed(name) && IsOperatorName(name)) return Invalid('`', name, "` is an element type");
  return absl::OkStatus();
}

// The new name must not take over any mention, nor be taken over.
absl::Status CheckIsFree(Project& project, const File& file, const Symbol& symbol,
                         const std::string& name) {
  const auto taken = [&](Span at) {
    return Invalid("the name `", name, "` is in use, at ", at.Location());
  };
  if (symbol.tag() == Tag::kArg && !symbol.is_variable) {
    const Symbol op = {symbol.file, nullptr, symbol.parent};
    if (!HasWord(op.item->text(), name)) return absl::OkStatus();
    return taken(op.item->span);
  }
  absl::Status status;
  ForEachMention(project, file, symbol, name, [&](const Mention& mention) {
    if (!mention.is_label) status.Update(taken(mention.span));
  });
  if (symbol.is_variable) return status;
  for (const File* seen : project.WithImports(file)) {
    if (const auto other = seen->symbols.find(name); other != seen->symbols.end())
      status.Update(taken(other->second.name->span));
  }
  return status;
}

}  // namespace

std::vector<Reference> ReferencesIn(Project& project, const File& file, const Symbols& symbols) {
  std::vector<Reference> references;
  if (symbols.empty()) return references;
  ForEachMention(project, file, symbols[0], symbols[0].text(), [&](const Mention& mention) {
    if (Overlap(mention.symbols, symbols))
      references.push_back({&file, mention.span, mention.Defines()});
  });
  std::ranges::sort(references, {}, [](const Reference& each) { return each.span.begin; });
  return references;
}

std::vector<Reference> ReferencesTo(Project& project, const File& from, const Symbols& symbols) {
  std::vector<Reference> references;
  if (symbols.empty()) return references;
  for (const File* file : Audience(project, from, symbols))
    std::ranges::copy(ReferencesIn(project, *file, symbols), std::back_inserter(references));
  return references;
}

absl::Status CheckRenamable(const Mention& mention) {
  const std::string_view name = mention.span.text();
  if (mention.symbols.empty() && FindBuiltInFunction(name) == nullptr)
    return Invalid("no definition of `", name, "` is known here");
  const auto is_built_in = [](const Symbol& symbol) { return symbol.file->built_in; };
  if (mention.symbols.empty() || std::ranges::any_of(mention.symbols, is_built_in))
    return Invalid('`', name, "` is built in");
  for (const Symbol& symbol : mention.symbols) {
    if (symbol.tag() == Tag::kExtern || (symbol.tag() == Tag::kPass && symbol.item->size() == 1))
      return Invalid('`', name, "` is the name under which a host registers its hook");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Reference>> PlacesToRename(Project& project, const File& from,
                                                      const Mention& mention,
                                                      const std::string& new_name) {
  GRAFT_TRY(CheckRenamable(mention));
  const std::string_view name = mention.span.text();
  if (new_name == name) return std::vector<Reference>();
  GRAFT_TRY(CheckSpelling(mention.symbols[0], new_name));

  // A mention may stand for several definitions, one for each target. They keep one name.
  Mention all = mention;
  for (size_t i = 0; i < all.symbols.size(); ++i) {
    const Symbol symbol = all.symbols[i];
    for (const File* file : Audience(project, from, {symbol})) {
      GRAFT_TRY(CheckIsFree(project, *file, symbol, new_name));
      const Syntax* broken = symbol.is_variable ? nullptr : BrokenPartWith(file->tree.root, name);
      if (broken != nullptr)
        return Invalid("first mend the syntax error in the item at ", broken->span.Location());
      ForEachMention(project, *file, symbol, name, [&](const Mention& other) {
        if (!Overlap(other.symbols, {symbol})) return;
        for (const Symbol& namesake : other.symbols) {
          if (!Overlap(all.symbols, {namesake})) all.symbols.push_back(namesake);
        }
      });
    }
    GRAFT_TRY(CheckRenamable(all));
  }
  return ReferencesTo(project, from, all.symbols);
}

}  // namespace graft::lsp
