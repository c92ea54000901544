// Compiled expressions: conditions, `let` clauses, replacements, and the parts of declarations.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "engine/base/source.h"
#include "engine/ir/datum.h"
#include "engine/program/one_of.h"

namespace graft {

struct Expr;
struct Function;
struct OpDef;
struct Pattern;

// The variables of one rule, function or declaration, by slot. An empty slot is not bound yet.
using Frame = std::vector<std::optional<Datum>>;

// What a `let`, a `for` or a `from` binds: a variable, nothing (`_`), or the items of a list.
struct BindTarget {
  int slot = -1;         // The variable's place in the frame, if it is a variable.
  bool unpacks = false;  // It is `[a, b]`, and `items` takes the items.
  std::vector<BindTarget> items;
};

// A function defined with `fn`. Its parameters take the first slots of its frame.
struct DefinedFunction {
  const Expr* body = nullptr;
  int frame_size = 0;
};

// An item of a list, or an operand of a new node.
struct ListItem {
  const Expr* value;
  bool spread = false;  // `value...`: the value is a list, whose items stand here.
};

// ---- What several forms have in common.

// Combines conditions, of which one can settle the result even if another is unknown.
struct LogicExpr {
  std::vector<const Expr*> operands;
};

// Calls a function that is written in C++.
struct HookExpr {
  const Function* function;
  std::string name;  // As it is registered. An operator's name is its symbol.
  std::vector<const Expr*> args;
};

// Adds a node to the graph.
struct NewNodeExpr {
  struct Named {
    std::string name;
    const Expr* value;
  };
  std::vector<ListItem> operands;
  std::vector<Named> named;
  int min_outputs = 0;  // The rule unpacks or indexes so many of the node's outputs.
};

// ---- The forms.

// `1`, `"text"`, `F32`, `none`, or a list of literals.
struct LiteralExpr {
  Datum value;
};

// `x`
struct VariableExpr {
  int slot;
};

// In an operator's declaration, the name of one of its operands or parameters.
struct ArgExpr {
  int arg;  // An index into OpDef::args.
};

// In an operator's declaration, `has(name)`: whether the node holds that argument.
struct HasArgExpr {
  int arg;  // An index into OpDef::args.
};

// In an operator's declaration, `output_count`.
struct OutputCountExpr {};

// `[a, b...]`
struct ListExpr {
  std::vector<ListItem> items;
};

// `[item from carried = first for x in xs if condition]`
struct ComprehensionExpr {
  // Binds the target to `first`, and then to each item that the comprehension gives.
  struct From {
    BindTarget target;
    const Expr* first;
  };
  struct For {
    BindTarget target;
    const Expr* source;
    Span span;
  };
  struct Filter {
    const Expr* condition;
  };
  using Step = OneOf<For, Filter>;

  ListItem item;
  std::optional<From> from;
  std::vector<Step> steps;  // The outermost comes first.
};

// `if condition then a else b`
struct IfExpr {
  const Expr* condition;
  const Expr* if_true;
  const Expr* if_false;
};

// `a and b`
struct AndExpr : LogicExpr {};

// `a or b`
struct OrExpr : LogicExpr {};

// `not a`
struct NotExpr {
  const Expr* operand;
  bool infix = false;  // It is written `a != b` or `a not in b`, and the operand has that text too.
};

// `value ?? fallback`
struct OrElseExpr {
  const Expr* value;
  const Expr* fallback;
};

// `operand == none`
struct IsNoneExpr {
  const Expr* operand;
};

// `left == right` for values of the graph: whether they are the same value.
struct SameValueExpr {
  const Expr* left;
  const Expr* right;
};

// `subject is pattern`
struct MatchesExpr {
  const Expr* subject;
  const Pattern* pattern;
};

// `subject.name`: a node's argument, or a range's `min` or `max`.
struct FieldExpr {
  const Expr* subject;
  std::string name;
};

// `f(a, b)` or `a + b`
struct CallExpr : HookExpr {};

// `a[i]`, with `a` and `i` as arguments. A node gives its output, without a call of the function.
struct IndexExpr : HookExpr {};

// `f(a, b)`, where `f` is defined with `fn`.
struct ApplyExpr {
  const DefinedFunction* function;
  std::vector<const Expr*> args;
};

// `Op(a, name: b)`
struct BuildExpr : NewNodeExpr {
  const OpDef* op;
};

// `n(a, name: b)`, which applies a node or a chain again, keeping all that is not given.
struct RebuildExpr : NewNodeExpr {
  const Expr* base;
};

struct Expr : OneOf<LiteralExpr, VariableExpr, ArgExpr, HasArgExpr, OutputCountExpr, ListExpr,
                    ComprehensionExpr, IfExpr, AndExpr, OrExpr, NotExpr, OrElseExpr, IsNoneExpr,
                    SameValueExpr, MatchesExpr, FieldExpr, CallExpr, IndexExpr, ApplyExpr,
                    BuildExpr, RebuildExpr> {
  Span span;

  // Returns the value if the expression is a literal, and null otherwise.
  const Datum* literal() const {
    const auto* form = As<LiteralExpr>();
    return form != nullptr ? &form->value : nullptr;
  }
};

// Returns the expressions directly within `expr`, which do not include the body of a function that
// it calls. Every walk over expressions is built on this.
absl::InlinedVector<const Expr*, 4> ChildrenOf(const Expr& expr);

}  // namespace graft
