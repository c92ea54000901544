// From an expression's syntax to an Expr, with its names, arities and types checked.
#pragma once

#include <optional>
#include <vector>

#include "dsl/sema/library.h"
#include "dsl/sema/scope.h"

namespace graft {

struct Typed {
  Expr* expr;
  StaticType type;
  int depth = 1;  // How deep evaluating it recurses.
};

// After an error it gives an expression of any type, so that one mistake is reported once.
class ExprChecker {
 public:
  // `declared` is the operator whose declaration the expressions belong to, if they do.
  ExprChecker(Library& library, Context context, Scope& scope, const OpDef* declared = nullptr)
      : library_(library), context_(context), scope_(scope), declared_(declared) {}

  Typed Check(const Syntax& syntax);
  Typed CheckCondition(const Syntax& syntax);
  // What can become an operand, or replace a value.
  Typed CheckOperand(const Syntax& syntax);
  // Adds the names of a `let` or a `for`, which take `value`, to the scope.
  Target Bind(const Syntax& target, const Typed& value);

  // A `fn`, or a host's function that an `extern fn` declares. Null after an error.
  const Library::CheckedFunction* CheckFunction(const Definition& definition, const Syntax& use);
  const Function* CheckExtern(const Definition& definition);

 private:
  // Operators and control: expr_checker.cc.
  Typed CheckName(const Syntax& syntax);
  Typed CheckInfix(const Syntax& syntax);
  Typed CheckEquality(const Syntax& at, const Typed& left, const Typed& right);
  Typed CheckIs(const Syntax& at, const Typed& subject, const Syntax& pattern);
  Typed CheckIndex(const Syntax& at, const Typed& subject, const Syntax& index);
  Typed CheckField(const Syntax& at, const Typed& subject, const Syntax& name);
  Typed CheckList(const Syntax& syntax);
  Typed CheckItem(const Syntax& syntax);
  StaticType ItemType(const Typed& sequence);
  Typed Node(Expr::Kind kind, const Syntax& at, std::span<const Typed> children, StaticType type);
  Typed Literal(const Syntax& at, Datum value);
  template <typename... Parts>
  Typed Error(const Syntax& at, const Parts&... parts) {
    library_.Error(at, parts...);
    return Failed(at);
  }
  Typed Failed(const Syntax& at) {
    return {Literal(at, Datum::Unknown("an error")).expr, types::kAny};
  }

  // Calls: expr_calls.cc.
  Typed CheckCall(const Syntax& syntax);
  Typed CallBuiltIn(const Syntax& at, std::string_view name, std::span<const Typed> args);
  Typed CallHook(const Syntax& at, std::string_view name, const Function& function,
                 std::span<const Typed> args);
  Typed CheckFunctionCall(const Syntax& syntax, const Definition* definition);
  Typed CheckHas(const Syntax& syntax);
  Typed CheckBuild(const Syntax& syntax, const Variable* base);
  void CheckNamedArgument(const Syntax& argument, const Typed& value,
                          std::span<const OpDef* const> ops);

  Library& library_;
  Context context_;
  Scope& scope_;
  const OpDef* declared_;
};

}  // namespace graft
