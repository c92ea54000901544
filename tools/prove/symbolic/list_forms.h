// Lists, comprehensions and unpacking, for an interpreter whose data may stand for unknowns.
#pragma once

#include <optional>
#include <span>

#include "engine/program/expr.h"

namespace graft::prove {

inline Datum NotKnown() { return Datum::Unknown("it is not known"); }

inline Expr Slot(int slot) { return {VariableExpr{slot}}; }

// Returns the call with the first slots of a frame as its arguments, for the engine to evaluate.
// Returns nothing if they are too many.
std::optional<Expr> CallOnSlots(const HookExpr& call, size_t count);

// A datum of kind kOpaque stands for something that depends on unknowns. Where it takes the place
// of a list to go through, it is the result too.
class ListForms {
 public:
  bool Bind(const BindTarget& target, const Datum& datum, Frame& frame);

 protected:
  ListForms() = default;
  ~ListForms() = default;

  virtual Datum ValueOf(const Expr& expr, Frame& frame) = 0;
  // Takes one way past a condition. Returns nothing if the engine would find it unknown.
  virtual std::optional<bool> Branch(const Expr& condition, Frame& frame) = 0;
  // Returns a list's items, a tensor's rows or a node's outputs, as a list.
  virtual Datum Items(const Datum& datum) = 0;

  Datum ListOf(const ListExpr& list, Frame& frame);
  Datum ListOf(const ComprehensionExpr& list, Frame& frame);
  // Returns `none`, or what stopped it.
  Datum AppendAll(std::span<const ListItem> items, Frame& frame, Datum::List& out);

 private:
  Datum Comprehend(const ComprehensionExpr& list, size_t step, Frame& frame, Datum::List& out);
};

}  // namespace graft::prove
