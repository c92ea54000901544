// Evaluates expressions.
#pragma once

#include <span>

#include "engine/analysis/facts.h"
#include "engine/eval/builder.h"
#include "engine/program/expr.h"
#include "engine/program/static_type.h"

namespace graft {

// Nothing fails: what cannot be worked out is unknown, and says why. Cheap to construct.
class Interpreter {
 public:
  // Without a `builder` no node can be built. `declared` is the node whose declaration the
  // expressions belong to, if they do.
  Interpreter(Facts& facts, Frame& frame, int version, Builder* builder,
              const Instance* declared = nullptr)
      : facts_(facts), frame_(frame), version_(version), builder_(builder), declared_(declared) {}

  // `dtype` is the element type that a node built as the result should have, if nothing else
  // decides.
  Datum Evaluate(const Expr& expr, DType dtype = DType::kUnknown);

  // Binds the target's slots, or returns false if `datum` cannot be unpacked into it.
  bool Bind(const Target& target, const Datum& datum);

 private:
  Datum Condition(const Expr& expr);
  Datum Logic(const Expr& expr, bool decisive);
  // The next two append to `out`, and return unknown if that fails.
  template <typename List>
  Datum AppendAll(std::span<const Expr* const> exprs, List& out);
  Datum Comprehend(const Expr& expr, size_t clause, Datum::List& out);
  Datum Items(const Datum& datum);
  Datum Output(NodeId node, int64_t index);
  Datum DeclaredArg(int index);
  Datum Field(const Datum& datum, const std::string& name);
  Datum Same(const Expr& expr);
  Datum Is(const Expr& expr);
  Datum Convert(const Datum& datum, StaticType wanted);
  Datum CallFunction(const Expr& expr);
  Datum Apply(const Expr& expr);
  Datum Build(const Expr& expr, DType dtype);

  Facts& facts_;
  Frame& frame_;
  int version_;
  Builder* builder_;
  const Instance* declared_;
};

// Whether a function's parameter of type `wanted` can take an argument of type `given`.
bool Convertible(StaticType given, StaticType wanted);

}  // namespace graft
