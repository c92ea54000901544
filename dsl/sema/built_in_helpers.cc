#include "dsl/sema/built_in_helpers.h"

#include "dsl/sema/built_in_files.h"
#include "dsl/syntax/syntax.h"

namespace graft {

std::vector<BuiltInHelper> BuiltInHelpers(std::span<const SourceFile> built_in) {
  std::vector<BuiltInHelper> helpers;
  for (const SourceFile& file : built_in) {
    Diagnostics none;  // The built-in files are known to parse.
    const SyntaxTree tree = ParseRules(file, none);
    std::vector<std::string> targets = {"any"};
    if (const Syntax* target = tree.root.Find(Tag::kTarget)) {
      targets.clear();
      for (const Syntax& name : target->children) targets.emplace_back(name.text());
    }
    for (const Syntax& item : tree.root.children) {
      if (item.tag != Tag::kFunction && item.tag != Tag::kPattern && item.tag != Tag::kOps)
        continue;
      std::string signature(item[0].text());
      if (const Syntax* parameters = item.Find(Tag::kParameters)) {
        Append(signature, '(',
               Join(parameters->children, ", ", [](const Syntax& each) { return each.text(); }),
               ')');
      }
      helpers.push_back({.name = std::string(item[0].text()),
                         .kind = std::string(item.text().substr(0, item.text().find(' '))),
                         .signature = std::move(signature),
                         .targets = targets,
                         .doc = DocComment(item),
                         .source = item.span,
                         .is_private = !IsLibraryFile(file)});
    }
  }
  return helpers;
}

}  // namespace graft
