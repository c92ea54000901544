// Evaluates the expressions of rules and declarations on a sketch.
//
// The engine may know less of a size than its value, and then finds an expression unknown. This
// goes on as if it knew. That only makes a rule fire more often, but for `provably` and `is_const`,
// which tell the difference. So each symbol says where it is plain, and each step that needed a
// plain one is remembered for those two.
#pragma once

#include <set>

#include "engine/program/pattern.h"
#include "tools/prove/sizes/sketch.h"
#include "tools/prove/symbolic/list_forms.h"

namespace graft::prove::sizes {

class Evaluation final : public ListForms {
 public:
  enum Sight : uint8_t {
    kAsRule,  // It sees what the engine may know of a graph.
    kExact,   // It sees all, as when a node runs.
  };
  // `declared` is the node whose declaration is evaluated, if one is.
  Evaluation(Sketch& sketch, Sight sight, int version, NodeId declared = {})
      : sketch_(sketch),
        terms_(sketch.terms),
        sight_(sight),
        version_(version),
        declared_(declared) {}

  // ---- The forms of the language, in evaluation.cc.
  Datum ValueOf(const Expr& expr, Frame& frame) override;
  // Returns where the condition is true, which is nowhere if it is unknown.
  Term Holds(const Expr& condition, Frame& frame);

  // ---- Nodes, in nodes.cc.
  // Returns an argument as a pattern sees it.
  Datum Arg(NodeId node, int index);
  // Returns the number of axes that an argument counts in.
  std::optional<int64_t> AxisRank(NodeId node, int index);
  Datum Declared(NodeId node, const Expr& expr);
  // Gives the node its outputs, or returns false if no sizes would let it run.
  bool Run(NodeId node);
  // Returns the datum as a value, and none if it cannot be one or cannot be followed.
  ValueId Materialize(const Datum& datum, DType dtype);
  // Returns a list of values as its items, and anything else as one result.
  Datum::List Results(const Datum& datum) const;

  // ---- Patterns, in matching.cc.
  // Returns where a named argument matches, and binds its names.
  Term MatchArg(const Pattern& pattern, const Datum& datum, NodeId node, int index, Frame& frame);

 private:
  std::optional<bool> Branch(const Expr& condition, Frame& frame) override;
  Datum Items(const Datum& datum) override;
  // Returns nothing if the datum is no truth.
  std::optional<Symbol> Truth(const Datum& datum);
  Datum Choose(const IfExpr& choice, Frame& frame);
  Datum Logic(const LogicExpr& logic, bool decisive, Frame& frame);
  Datum Field(const Datum& subject, const std::string& name);
  Datum Same(const Datum& a, const Datum& b);
  // Notes that the engine only gets this far where `truth` holds.
  void Rely(Term truth) { relied_ = terms_.And(relied_, truth); }

  // ---- Built-in functions, in functions.cc.
  Datum Call(const HookExpr& call, Datum::List args);
  Datum ByEngine(const HookExpr& call, std::span<const Datum> args);
  Datum AboutValue(std::string_view name, ValueId value);
  Datum OnList(const HookExpr& call, Datum::List args);
  Datum IsConstant(const Datum& datum);
  Datum Provably(const Datum& datum);
  Datum Elementwise(std::string_view name, const Datum& a, const Datum& b);
  Datum OnScalars(std::string_view name, const Datum& a, const Datum& b);
  Datum Quantify(bool decisive, std::span<const Datum> truths);
  Datum Reduce(std::string_view name, const Datum& datum);
  Datum BroadcastTo(ValueId value, const Datum& shape);
  // Returns the elements of a value that is listed, as a number or nested lists.
  Datum Nested(ValueId value);
  // Returns the datum without symbols and values, if it can be.
  std::optional<Datum> Concrete(const Datum& datum);

  Datum StoredArg(NodeId node, int index);
  Datum DefaultArg(NodeId node, int index);
  Datum DeclaredArg(int index);
  Datum NewNode(const NewNodeExpr& node, const OpDef* op, const Datum& base, Frame& frame);
  struct Request;
  Datum Build(const Request& request);
  bool SetOperands(const Request& request, Step& step);
  bool CountOutputs(const Request& request, NodeId node);
  std::vector<Block> ByMeaning(NodeId node, Term& needs);

  Datum Matches(const MatchesExpr& test, Frame& frame);
  Term Match(const Pattern& pattern, ValueId value, Frame& frame);
  Term MatchCall(const CallPattern& call, ValueId value, Frame& frame);

  Sketch& sketch_;
  Terms& terms_;
  Sight sight_;
  int version_;
  NodeId declared_;
  bool resolves_axes_ = true;
  Term relied_ = Terms::kTrue;
};

}  // namespace graft::prove::sizes
