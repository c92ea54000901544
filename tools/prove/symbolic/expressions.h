// Evaluates the expressions of rules and `means` clauses where constants are unknowns.
//
// Whatever involves no unknown is left to the engine's interpreter and its functions. The rest is a
// Datum of kind kOpaque, which names an array or something unforeseeable. A condition that is
// unforeseeable may come out either way, so more is proved than the engine can do, never less.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "tools/prove/symbolic/list_forms.h"
#include "tools/prove/symbolic/path.h"
#include "tools/prove/symbolic/scene.h"

namespace graft::prove {

// What the expressions have asked about a graph, so that another graph could answer otherwise.
struct Curiosity {
  bool about_sizes = false;
  std::set<ValueId> about_constness;  // Inputs for which a constant would have done.
  // The magnitudes of literals that met an integer in arithmetic or a comparison, and of the
  // integers that new nodes were given for sizes, axes and the like.
  std::set<int64_t> compared;
  std::set<int64_t> placed;
};

class Expressions final : public ListForms {
 public:
  // `declared` is the node whose `means` clause is evaluated, if one is.
  Expressions(Scene& scene, Path& path, int version, Curiosity& curiosity,
              const Instance* declared = nullptr)
      : scene_(scene),
        context_(scene.context()),
        terms_(scene.context().terms),
        path_(path),
        version_(version),
        stance_(scene.context().stance),
        curiosity_(curiosity),
        declared_(declared) {}

  // ---- The forms of the language, in expressions.cc.
  Datum Evaluate(const Expr& expr, Frame& frame, DType dtype = DType::kUnknown);
  // Returns where the condition is true, or nothing if the engine would find it unknown.
  std::optional<Term> Condition(const Expr& expr, Frame& frame);
  // Assumes the condition, and returns whether the path can still be taken.
  bool Require(const Expr& condition, Frame& frame);
  // Returns what the matcher bound, with arrays in place of tags.
  Datum Untagged(const Datum& datum);
  // Returns why the datum cannot be foreseen, or null if it can.
  const std::string* Unforeseeable(const Datum& datum) const;

  // ---- New nodes and constants, in building.cc.
  Datum Build(const Builder::Request& request);
  // Returns a list of values as its items, and anything else as one result.
  std::vector<Datum> Results(const Datum& datum);
  // Fails with kUnknown where the engine might make a value that has no terms.
  absl::StatusOr<ValueId> Materialize(const Datum& datum, DType dtype);

 private:
  struct Symbolic {
    ArrayRef array;  // Null if it is unforeseeable.
    std::string reason;
  };

  Datum Of(ArrayRef array);
  Datum Of(Element number, DType dtype, bool is_magnitude = false);
  Datum OfTruth(Term truth);
  Datum CannotForesee(std::string reason);
  const Symbolic* Find(const Datum& datum) const;
  // Returns whether any of it is unknowns, be they held by a constant of the graph.
  bool HasUnknowns(const Datum& datum);
  // Returns a datum of the same kind, type and shape that the engine can work with.
  Datum Witness(const Datum& datum);
  // Returns a number, a tensor, a constant or nested lists of numbers as an array.
  absl::StatusOr<ArrayRef> ArrayIn(const Datum& datum);
  // Evaluates `form` by the engine, in a frame that holds `slots`.
  Datum ByEngine(const Expr& form, std::span<const Datum> slots);
  Datum ByEngine(const HookExpr& call, std::span<const Datum> args);

  Datum Logic(const LogicExpr& logic, bool decisive, Frame& frame);
  Datum ValueOf(const Expr& expr, Frame& frame) override { return Evaluate(expr, frame); }
  std::optional<bool> Branch(const Expr& condition, Frame& frame) override;
  Datum Items(const Datum& datum) override;
  Datum Rows(const Array& array);
  Datum Argument(const Instance& node, int index);
  Datum Field(const Datum& subject, const std::string& name);
  Datum Same(const Datum& a, const Datum& b);
  Datum Matches(const MatchesExpr& test, Frame& frame);
  void NoteIfInput(const Datum& datum);

  // ---- Built-in functions, in functions.cc.
  Datum Call(const HookExpr& call, std::vector<Datum> args);
  Datum CallOnUnknowns(const HookExpr& call, std::span<const Datum> args);
  Datum Elementwise(const HookExpr& call, std::span<const Datum> args);
  Datum Compare(std::string_view name, std::span<const Datum> args, const Datum& witness);
  Datum Quantify(bool decisive, const Datum& datum);
  Datum Reduce(std::string_view name, const Datum& datum, const Datum& witness);
  Datum Rearrange(const HookExpr& call, std::span<const Datum> args, const Datum& witness);
  Datum Fold(NodeId node);
  Datum RangeEnd(ValueId value, bool is_min);

  // Notes the literals of a call on plain numbers, and returns whether one is blurred.
  bool MeetsBlurredLiteral(const HookExpr& call, std::span<const Datum> args);

  // ---- Cases that stand for every size, in any_size.cc.
  // Each returns nothing if the call does not depend on sizes.
  std::optional<Datum> CompareAnySizes(const HookExpr& call, Frame& frame);
  std::optional<Datum> CallAtAnySize(const HookExpr& call, std::span<const Datum> args);
  bool IsTensor(const Datum& datum) const;

  Datum NewNode(const NewNodeExpr& node, const OpDef* op, const Datum& base, Frame& frame,
                DType dtype);
  absl::Status Attach(ValueId constant, const Datum& datum);

  Scene& scene_;
  Context& context_;
  Terms& terms_;
  Path& path_;
  int version_;
  const Stance& stance_;
  Curiosity& curiosity_;
  const Instance* declared_;
  std::vector<Symbolic> symbolic_;
  std::map<std::pair<ValueId, bool>, Datum> range_ends_;
  std::set<ValueId> singles_;  // With `any_size`: the values that are known to have one element.
};

}  // namespace graft::prove
