#include "tools/query/query.h"

#include "dsl/sema/transform_checker.h"

namespace graft {

absl::StatusOr<Query> CompileQuery(const Program& program, const Dialect& dialect,
                                   std::string_view text, const QueryOptions& options) {
  // A program never changes, so the query is compiled into a small one of its own.
  const auto own = std::make_shared<Program>();
  const SourceFile& file =
      own->files.emplace_back(SourceFile{options.label, own->texts.emplace_back(text)});
  Diagnostics diagnostics;
  const SyntaxTree tree = ParseQuery(file, diagnostics);
  GRAFT_TRY(diagnostics.ToStatus());

  Library library(program, *own, diagnostics);
  // The query is like a file that imports all the others.
  Unit& unit = library.units.emplace_back(Unit{.file = &file, .targets = {&dialect}});
  for (const Unit& other : library.units) unit.visible.insert(&other);
  Rule& rule = own->rules.emplace_back();
  rule.name = options.label;
  rule.span = {&file};
  rule.source = tree.root.span;
  rule.target = &dialect;
  rule.quantized = true;
  CheckQuery(library, tree.root[0], {&unit, &dialect}, options.shared, rule);
  GRAFT_TRY(diagnostics.ToStatus());
  return Query{&rule, own};
}

}  // namespace graft
