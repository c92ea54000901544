// What may be written at a place, told from the words of its item, which need not parse.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "tools/lsp/language/project.h"

namespace graft::lsp {

struct Surroundings {
  using Names = std::vector<std::string_view>;

  enum Place : uint8_t {
    kNothing,   // A comment, a string or a number.
    kKeywords,  // Just those, or a new name.
    kImportPath,
    kDialect,
    kBackend,
    kRunnable,  // A rule, pass, group or pipeline.
    kOperator,  // Or a set of them.
    kType,      // In a declaration: element types, or a kind.
    kPattern,
    kExpression,
    kGraph,
  };
  struct Local {
    std::string_view name;
    Names callees;  // As written for the node that it names, if it names one.
  };
  // The innermost call that is open.
  struct Call {
    Names callees;           // As written. `(A | B)(…)` has several.
    int position = 0;        // The number of commas so far.
    std::string_view label;  // That of the argument at hand, if it has one.
    Names labels;            // Those before it.
    bool at_start = false;   // An argument starts here.
  };

  const Local* FindLocal(std::string_view name) const;

  Place place = kNothing;
  // The whole word that the offset is in, which may be empty. In an import it is what follows the
  // last slash.
  Span word;
  std::string_view qualifier;  // The name before a `.` before the word, or the import's folder.
  std::string_view keywords;   // Those that may come here, with spaces between them.
  Names dialects;              // Empty unless the item is for others than its file.
  std::vector<Local> locals;
  std::optional<Call> call;
};

Surroundings SurroundingsAt(const File& file, size_t offset);

// Returns the operators that these names stand for there, be they operators, sets or nodes.
Symbols OperatorsOf(const Sight& sight, const Surroundings& around,
                    const Surroundings::Names& names);

}  // namespace graft::lsp
