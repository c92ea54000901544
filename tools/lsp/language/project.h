// Parsed files and what they define. It needs only their syntax, so it serves files with errors
// too.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/syntax/syntax.h"
#include "tools/lsp/base/lines.h"
#include "tools/lsp/base/workspace.h"

namespace graft::lsp {

struct File;

// Something that has a name.
struct Symbol {
  const File* file = nullptr;
  const Syntax* name = nullptr;  // It tells symbols apart.
  // What declares it: an item, a member of a dialect, a kArg, or the kNamed of an enum's value. For
  // a variable it is the name itself, or the kAt or kLet that gives it a node.
  const Syntax* item = nullptr;
  const Syntax* parent = nullptr;  // The dialect, operator or enum that holds `item`, if any.
  bool is_variable = false;

  std::string_view text() const { return name->text(); }
  Tag tag() const { return item->tag; }
  bool operator==(const Symbol& other) const { return name == other.name; }
};
using Symbols = std::vector<Symbol>;

struct File {
  File(std::string path, std::string content);
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  const std::string& path() const { return source.path; }
  std::span<const Syntax> items() const { return tree.root.children; }
  TextRange RangeOf(Span span) const { return lines.RangeOf(span.begin, span.end); }
  // Returns the last item that starts at or before the offset, or null.
  const Syntax* ItemFrom(size_t offset) const;
  // Returns the path of the file that a kImport names.
  std::string ImportPath(const Syntax& import) const;

  std::string text;
  SourceFile source;
  Lines lines;
  SyntaxTree tree;
  bool built_in;
  std::vector<std::string_view> targets;  // Empty if it is for any dialect.
  // The named items, and the members of dialects with the values of their enums.
  std::multimap<std::string_view, Symbol> symbols;
};

// Each file is read once, when it is first needed.
class Project {
 public:
  explicit Project(const Workspace& workspace) : workspace_(workspace) {}

  // Returns the built-in files, which are parsed on the first call.
  static const std::deque<File>& BuiltIns();

  const Workspace& workspace() const { return workspace_; }
  // Returns null if the file cannot be read.
  const File* Open(const std::string& path);
  // Returns the file, and then all that it imports in any number of steps.
  std::vector<const File*> WithImports(const File& file);

 private:
  const Workspace& workspace_;
  std::deque<File> files_;
  std::map<std::string, const File*> by_identity_;
};

// What the names in one file can stand for. A name may have a meaning for each of the dialects, so
// each look-up gives a list. These follow the rules of the loader's Library.
class Sight {
 public:
  Sight(Project& project, const File& file);

  const File& file() const { return *own_files_[0]; }

  // Returns the items of these kinds that have the name. Without a name, it returns all.
  Symbols Items(std::initializer_list<Tag> tags, std::string_view name = {}) const;
  // Does the same for the members of `dialect`, or else of `dialects`.
  Symbols Members(std::initializer_list<Tag> tags, std::string_view name = {},
                  std::string_view dialect = {}) const;
  // Returns the values of the enums of all dialects, those of `dialects` if there are any.
  Symbols EnumValues(std::string_view name = {}) const;
  // Returns what may stand before a `(`: a function, a pattern, an operator or a set of them. The
  // name may be qualified.
  Symbols Callees(std::string_view name) const;
  // Returns the operators among the symbols, and those in the sets among them.
  Symbols Operators(const Symbols& symbols) const;

  // The dialects that the text at hand is for. If it is empty, all count.
  std::vector<std::string_view> dialects;

 private:
  Symbols InFiles(std::initializer_list<Tag> tags, std::string_view name, bool members) const;
  Symbols Callees(std::string_view name, std::string_view dialect) const;

  std::vector<const File*> own_files_;
  std::vector<const File*> files_;  // Those, and then the built-in ones.
  std::vector<std::string_view> own_dialects_;
};

inline constexpr std::initializer_list<Tag> kRunnable = {Tag::kRule, Tag::kPass, Tag::kGroup,
                                                         Tag::kPipeline};

// Returns the operands and then the parameters of the operators, or just those of that name.
Symbols ArgumentsOf(const Symbols& operators, std::string_view name = {});

// Returns whether a kDialect item adds to a dialect, rather than declaring one.
inline bool IsExtension(const Syntax& item) { return item.text().starts_with("extend"); }

}  // namespace graft::lsp
