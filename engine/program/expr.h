// Compiled expressions: conditions, `let` clauses, replacements, and the parts of declarations.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/base/source.h"
#include "engine/ir/datum.h"

namespace graft {

struct Expr;
struct Function;
struct OpDef;
struct Pattern;

// The variables of one rule, function or declaration, by slot. An empty slot is not bound yet.
using Frame = std::vector<std::optional<Datum>>;

// What a `let` or a `for` binds: a slot, nothing (`_`), or the items of a list.
struct Target {
  int slot = -1;
  bool unpacks = false;
  std::vector<Target> items;
};

// A function defined with `fn`. Its parameters take the first slots of its frame.
struct DefinedFunction {
  const Expr* body = nullptr;
  int frame_size = 0;
};

struct Expr {
  enum class Kind : uint8_t {
    kLiteral,        // `literal`
    kVariable,       // The frame's slot `index`.
    kArg,            // In a declaration: the operand or parameter `index`.
    kHasArg,         // Likewise: whether the node holds it.
    kOutputCount,    // Likewise: the node's number of outputs.
    kList,           // `children`, with each kSpread spliced in.
    kSpread,         // children[0]...
    kComprehension,  // [children[0] children[1]...], where those are kFor and conditions.
    kFor,            // for `target` in children[0]
    kIf,
    kAnd,
    kOr,
    kNot,
    kOrElse,  // children[0] ?? children[1]
    kIsNone,
    kSame,     // Whether two children are the same value of the graph.
    kIs,       // children[0] is `pattern`
    kIndex,    // An output of a node; for anything else, `function`.
    kField,    // children[0].`name`
    kCall,     // `function`(children)
    kApply,    // `defined`(children)
    kBuild,    // `op`(children, named), with at least `index` outputs.
    kRebuild,  // children[0](the other children, named), where that is a node or a chain.
  };
  struct Named {
    std::string name;
    const Expr* value;
  };

  Kind kind = Kind::kLiteral;
  Span span;
  int index = 0;
  Datum literal;
  std::string name;
  std::vector<const Expr*> children;
  std::vector<Named> named;
  Target target;
  const Function* function = nullptr;
  const DefinedFunction* defined = nullptr;
  const OpDef* op = nullptr;
  const Pattern* pattern = nullptr;
};

}  // namespace graft
