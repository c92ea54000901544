#include "tools/lsp/language/project.h"

#include <filesystem>

#include "driver/rules.h"
#include "dsl/sema/built_in_files.h"

namespace graft::lsp {
namespace {

constexpr Tag kNamedItems[] = {Tag::kRule,    Tag::kPass,    Tag::kGroup,    Tag::kPipeline,
                               Tag::kBackend, Tag::kPattern, Tag::kFunction, Tag::kExtern,
                               Tag::kOps,     Tag::kDialect};
constexpr Tag kMembers[] = {Tag::kOp, Tag::kOps, Tag::kEnum, Tag::kTypes};
constexpr Tag kHelpers[] = {Tag::kPattern, Tag::kFunction, Tag::kExtern, Tag::kOps};

template <typename Items, typename Item>
bool Has(const Items& items, const Item& item) {
  return std::ranges::find(items, item) != std::ranges::end(items);
}

void AddSymbol(File& file, const Syntax& item, const Syntax* parent) {
  file.symbols.emplace(item[0].text(), Symbol{&file, &item[0], &item, parent});
}

void AddMembers(File& file, const Syntax& dialect) {
  for (const Syntax& member : dialect.children) {
    if (!Has(kMembers, member.tag)) continue;
    AddSymbol(file, member, &dialect);
    if (member.tag != Tag::kEnum) continue;
    for (const Syntax& value : member.children.subspan(1)) AddSymbol(file, value, &member);
  }
}

bool Serves(const File& file, std::string_view dialect) {
  return file.targets.empty() || Has(file.targets, dialect);
}

std::string_view DialectOf(const Symbol& member) {
  return (*member.file->ItemFrom(member.name->span.begin))[0].text();
}

}  // namespace

File::File(std::string path, std::string content)
    : text(std::move(content)),
      source{std::move(path), text},
      lines(text),
      built_in(IsBuiltIn(source.path)) {
  Diagnostics ignored;
  tree =
      source.path.ends_with(".graph") ? ParseGraph(source, ignored) : ParseRules(source, ignored);
  if (const Syntax* target = tree.root.Find(Tag::kTarget)) {
    for (const Syntax& name : target->children) {
      if (name.text() != "any") targets.push_back(name.text());
    }
  }
  for (const Syntax& item : items()) {
    if (!Has(kNamedItems, item.tag)) continue;
    if (!IsExtension(item)) AddSymbol(*this, item, nullptr);
    if (item.tag == Tag::kDialect) AddMembers(*this, item);
  }
}

const Syntax* File::ItemFrom(size_t offset) const {
  const std::span<const Syntax> all = items();
  const auto after =
      std::ranges::upper_bound(all, offset, {}, [](const Syntax& item) { return item.span.begin; });
  return after == all.begin() ? nullptr : &after[-1];
}

std::string File::ImportPath(const Syntax& import) const {
  Diagnostics ignored;
  return (std::filesystem::path(path()).parent_path() / Unquoted(import[0], ignored))
      .lexically_normal();
}

const std::deque<File>& Project::BuiltIns() {
  static const std::deque<File> kFiles = [] {
    std::deque<File> files;
    for (const SourceFile& file : StandardRequest({}).built_in)
      files.emplace_back(file.path, std::string(file.text));
    return files;
  }();
  return kFiles;
}

const File* Project::Open(const std::string& path) {
  if (IsBuiltIn(path)) {
    const auto found = std::ranges::find(BuiltIns(), path, &File::path);
    return found == BuiltIns().end() ? nullptr : &*found;
  }
  const auto [entry, is_new] = by_identity_.try_emplace(IdentityOf(path), nullptr);
  if (!is_new) return entry->second;
  if (absl::StatusOr<std::string> text = workspace_.Read(path); text.ok())
    entry->second = &files_.emplace_back(path, *std::move(text));
  return entry->second;
}

std::vector<const File*> Project::WithImports(const File& file) {
  std::vector<const File*> files = {&file};
  for (size_t i = 0; i < files.size(); ++i) {
    for (const Syntax& item : files[i]->items()) {
      const File* imported = item.tag == Tag::kImport ? Open(files[i]->ImportPath(item)) : nullptr;
      if (imported != nullptr && !Has(files, imported)) files.push_back(imported);
    }
  }
  return files;
}

Sight::Sight(Project& project, const File& file)
    : dialects(file.targets), own_files_(project.WithImports(file)) {
  for (const File* own : own_files_) {
    if (own->built_in) continue;
    files_.push_back(own);
    for (const Syntax& item : own->items()) {
      if (item.tag == Tag::kDialect && !IsExtension(item)) own_dialects_.push_back(item[0].text());
    }
  }
  for (const File& built_in : Project::BuiltIns()) files_.push_back(&built_in);
}

Symbols Sight::InFiles(std::initializer_list<Tag> tags, std::string_view name, bool members) const {
  Symbols found;
  for (const File* each : files_) {
    auto [at, end] = name.empty() ? std::pair(each->symbols.begin(), each->symbols.end())
                                  : each->symbols.equal_range(name);
    for (; at != end; ++at) {
      const Symbol& symbol = at->second;
      if (Has(tags, symbol.tag()) && members == (symbol.parent != nullptr)) found.push_back(symbol);
    }
  }
  return found;
}

Symbols Sight::Items(std::initializer_list<Tag> tags, std::string_view name) const {
  Symbols found = InFiles(tags, name, /*members=*/false);
  const auto is_hidden = [&](const Symbol& symbol, std::string_view dialect) {
    const auto hides = [&](const File* own) {
      return !own->built_in && own->symbols.contains(symbol.text()) &&
             (dialect.empty() || Serves(*own, dialect)) &&
             Has(tags, own->symbols.find(symbol.text())->second.tag());
    };
    return symbol.file->built_in && std::ranges::any_of(own_files_, hides);
  };
  std::erase_if(found, [&](const Symbol& symbol) {
    if (symbol.file->built_in && !file().built_in && Has(kHelpers, symbol.tag()) &&
        !IsLibraryFile(symbol.file->source))
      return true;
    if (dialects.empty() || symbol.tag() == Tag::kDialect) return is_hidden(symbol, {});
    return std::ranges::none_of(dialects, [&](std::string_view dialect) {
      return Serves(*symbol.file, dialect) && !is_hidden(symbol, dialect);
    });
  });
  return found;
}

Symbols Sight::Members(std::initializer_list<Tag> tags, std::string_view name,
                       std::string_view dialect) const {
  Symbols found = InFiles(tags, name, /*members=*/true);
  std::erase_if(found, [&](const Symbol& member) {
    const std::string_view its = DialectOf(member);
    const bool wanted = dialect.empty() ? dialects.empty() || Has(dialects, its) : its == dialect;
    return !wanted || (member.file->built_in && Has(own_dialects_, its));
  });
  return found;
}

Symbols Sight::EnumValues(std::string_view name) const {
  Symbols near = Members({Tag::kNamed}, name);
  return near.empty() && !name.empty() ? InFiles({Tag::kNamed}, name, /*members=*/true) : near;
}

Symbols Sight::Callees(std::string_view name) const { return Callees(name, {}); }

Symbols Sight::Callees(std::string_view name, std::string_view dialect) const {
  if (const size_t dot = name.find('.'); dot != std::string_view::npos)
    return Members({Tag::kOp, Tag::kOps}, name.substr(dot + 1), name.substr(0, dot));
  Symbols found = Items({Tag::kFunction, Tag::kExtern, Tag::kPattern, Tag::kOps}, name);
  for (const Symbol& member : Members({Tag::kOp, Tag::kOps}, name, dialect)) {
    const auto hides = [&](const Symbol& item) {
      return item.parent == nullptr && item.text() == member.text() &&
             Serves(*item.file, DialectOf(member));
    };
    if (std::ranges::none_of(found, hides)) found.push_back(member);
  }
  return found;
}

Symbols Sight::Operators(const Symbols& symbols) const {
  Symbols all = symbols;
  for (size_t i = 0; i < all.size(); ++i) {
    const Symbol set = all[i];
    if (set.tag() != Tag::kOps) continue;
    for (const Syntax& name : set.item->children.subspan(1)) {
      for (const Symbol& member :
           Callees(name.text(), set.parent != nullptr ? DialectOf(set) : "")) {
        if (!Has(all, member)) all.push_back(member);
      }
    }
  }
  std::erase_if(all, [](const Symbol& symbol) { return symbol.tag() != Tag::kOp; });
  return all;
}

Symbols ArgumentsOf(const Symbols& operators, std::string_view name) {
  Symbols found;
  for (const Symbol& op : operators) {
    for (const Syntax& list : op.item->children.subspan(1, 2)) {
      for (const Syntax& arg : list.children) {
        if (name.empty() || arg[0].text() == name)
          found.push_back({op.file, &arg[0], &arg, op.item});
      }
    }
  }
  return found;
}

}  // namespace graft::lsp
