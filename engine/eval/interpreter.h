// Evaluates expressions.
#pragma once

#include <span>

#include "engine/analysis/facts.h"
#include "engine/eval/builder.h"
#include "engine/program/expr.h"
#include "engine/program/static_type.h"

namespace graft {

struct Call;

// Evaluation never fails: what cannot be worked out is unknown, and says why. An interpreter is
// cheap to construct.
class Interpreter {
 public:
  // Without a `builder` no node can be built. `declared` is the node whose declaration the
  // expressions belong to, if they do.
  Interpreter(Facts& facts, Frame& frame, int version, Builder* builder,
              const Instance* declared = nullptr)
      : facts_(facts), frame_(frame), version_(version), builder_(builder), declared_(declared) {}

  // Returns the expression's value. `dtype` is the element type that a node built as the result
  // should have, if nothing else decides.
  Datum Evaluate(const Expr& expr, DType dtype = DType::kUnknown);

  // Binds the target's slots, or returns false if `datum` cannot be unpacked into it.
  bool Bind(const BindTarget& target, const Datum& datum);

  // Returns the list that a comprehension gives for one item of its first `for`.
  Datum ItemsFor(const ComprehensionExpr& list, const Datum& item);

  // Returns the frame in which the body of the called function is evaluated.
  Frame FrameFor(const ApplyExpr& call);

 private:
  Datum Part(const Expr& expr);
  Datum EvaluateOther(const Expr& expr, DType dtype);
  Datum Condition(const Expr& expr);
  Datum Negation(const NotExpr& negation);
  Datum Logic(const LogicExpr& logic, bool decisive);
  // The next three append to `out`, and return unknown if that fails.
  template <typename List>
  Datum AppendAll(std::span<const ListItem> items, List& out);
  Datum Comprehend(const ComprehensionExpr& list, Datum::List& out);
  Datum ComprehendFrom(const ComprehensionExpr& list, size_t step, Datum::List& out);
  Datum Items(const Datum& datum);
  Datum Output(NodeId node, int64_t index);
  Datum DeclaredArg(int index);
  Datum Field(const Datum& datum, const std::string& name);
  Datum Same(const SameValueExpr& test);
  Datum Matches(const MatchesExpr& test);
  Datum Convert(const Datum& datum, StaticType wanted);
  Datum CallHook(const CallExpr& call);
  Datum Index(const IndexExpr& index);
  Call CallWith(std::span<const Datum> args) const;
  Datum Invoke(const Function& function, std::span<Datum> args);
  Datum Apply(const ApplyExpr& call);
  Datum Rebuild(const Datum& base, Builder::Request& request);
  Datum Build(const NewNodeExpr& node, const OpDef* op, const Datum& base, DType dtype);

  Facts& facts_;
  Frame& frame_;
  int version_;
  Builder* builder_;
  const Instance* declared_;
};

// Returns whether a function's parameter of type `wanted` can take an argument of type `given`.
bool Convertible(StaticType given, StaticType wanted);

}  // namespace graft
