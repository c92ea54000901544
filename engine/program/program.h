// Rule files, checked and compiled. A program never changes, so threads can share it.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/source.h"
#include "engine/ir/dialect.h"
#include "engine/program/expr.h"
#include "engine/program/pattern.h"
#include "engine/program/registry.h"

namespace graft {

struct Clause {
  enum class Kind : uint8_t { kAlso, kWhere, kLet };
  Kind kind;
  const Expr* expr = nullptr;
  Target target;

  // A further root lies at most `depth` steps below the value in slot `anchor`, and each step is
  // to a user whose operator is among `ops`.
  const Pattern* pattern = nullptr;
  int anchor = -1;
  bool anchor_names_node = false;  // The pattern has it before an `@` or an index.
  int depth = 0;
  std::vector<const OpDef*> ops;
};

struct Replacement {
  int slot = -1;    // The named node to replace, or -1 for the first root.
  int output = -1;  // From `n[1] => …`; otherwise -1.
  const Expr* expr = nullptr;
};

struct Rule {
  int priority = 0;
  bool once = false;
  bool quantized = false;
  bool approximate = false;

  const Pattern* pattern = nullptr;
  std::vector<Clause> clauses;
  size_t clauses_before_use_check = 0;  // Up to and including the last `also`.
  std::vector<Replacement> replacements;
  int frame_size = 0;
};

// What can be named in a phase or on the command line: a rule, a pass, a group or a pipeline, as
// compiled for one target.
struct Transform {
  enum class Kind : uint8_t { kRule, kPass, kGroup, kPipeline };
  struct Member {
    const Transform* transform;
    bool opt_in = false;  // It runs only when enabled.
  };
  struct Phase {
    std::vector<Member> members;
    // If there are any, changes are kept only where they leave fewer nodes of these operators.
    std::vector<const OpDef*> costly;
  };

  Kind kind = Kind::kRule;
  std::string name;
  std::string doc;
  Span span;                        // Of its name.
  const Dialect* target = nullptr;  // Null for `target any`.
  bool built_in = false;
  bool imported = false;  // Its file was only imported, so it runs only where it is named.
  int order = 0;          // Its place among all transforms: by file, then within the file.

  Rule rule;
  const Pass* pass = nullptr;
  std::vector<const DefinedFunction*> functions;  // A pass's.
  std::vector<Phase> phases;                      // A group has one.
};

struct Program {
  std::shared_ptr<const Registry> registry;
  Catalog catalog;
  std::deque<Transform> transforms;

  // What the above point into.
  std::deque<std::string> texts;
  std::deque<SourceFile> files;
  std::deque<Expr> exprs;
  std::deque<Pattern> patterns;
  std::deque<DefinedFunction> functions;
};

// The program's catalog, which keeps the program alive: declarations point into it.
inline std::shared_ptr<const Catalog> CatalogOf(const std::shared_ptr<const Program>& program) {
  return {program, &program->catalog};
}

}  // namespace graft
