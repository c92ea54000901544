// One case of a proof for every size: a graph whose operators, ranks and axes are given, and whose
// sizes and other integers are unknowns.
//
// Rules see it through ordinary data. A kValue names a Block, a kNode a Step, and a kOpaque a
// Symbol.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <tuple>

#include "engine/analysis/facts.h"
#include "tools/prove/cases/odometer.h"
#include "tools/prove/terms/terms.h"

namespace graft::prove::sizes {

// A shape, an index into one, or a list of numbers.
using Sizes = absl::InlinedVector<Term, 6>;

// A number or a truth that depends on unknowns.
struct Symbol {
  Term value;
  // Holds where the engine sees a plain number or boolean, and no symbolic or unknown one.
  Term is_plain = Terms::kTrue;
  // The datum may be anything at all, and `value` only gives it a name.
  bool is_opaque = false;
  // If it is the number of a tensor's elements, that tensor's shape.
  std::optional<Sizes> factors;
  // It is a size of an axis, which the engine always has, if only as a symbol.
  bool is_size = false;
};

// A tensor, as a function from an index to the element there.
struct Block {
  DType dtype = DType::kUnknown;
  Sizes shape;
  // At least one of these two always gives an element. The second takes its number in row order.
  std::function<std::optional<Term>(const Sizes&)> at;
  std::function<std::optional<Term>(Term)> in_order;
  Term is_defined = Terms::kTrue;    // Holds where all the nodes that lead to it can run.
  Term is_constant = Terms::kFalse;  // Holds where the engine sees a constant.
  // Its shape is numbers, and its elements are numbers that a rule can compute with.
  bool is_listed = false;
  // If not zero, it lists axes of so many, each of which may yet be spelled from the end.
  int64_t counts_in = 0;
  // If it was reshaped, the number of elements that it had before. That is the same where it is
  // defined, and saves a step of reasoning.
  std::optional<Term> first_count;
  NodeId producer;
  int output = 0;

  int rank() const { return static_cast<int>(shape.size()); }
};

// A node.
struct Step {
  const OpDef* op;
  int version;
  // As in OpDef::args, but with all the operands of a variadic list. An operand is a kValue or
  // `none`, and so is a parameter that holds axes.
  Datum::List operands;
  Datum::List params;
  int num_outputs = 1;
  // If the operator stands for others like it, this tells the node from all that may have another.
  std::string variant;
  bool is_new = false;
  std::vector<ValueId> outputs;

  // Returns what the node holds for an argument, or for the first of a variadic list.
  Datum Stored(int arg) const;
};

class Sketch {
 public:
  // `facts` is about an empty graph that has the case's versions.
  Sketch(Terms& terms, Odometer& choices, Facts& facts)
      : terms(terms), choices(choices), facts(facts) {}

  // ---- What the case is.
  Term given() const { return given_; }
  void Assume(Term truth);
  // Returns whether `truth` holds in this case, and assumes that. Another case takes the other way.
  bool Decide(Term truth);
  // The first of these that is called ends the case: there is no such graph, or it is beyond what a
  // sketch can hold.
  void Drop() { Assume(Terms::kFalse); }
  void GiveUp(std::string_view why);
  bool has_ended() const { return given_ == Terms::kFalse || !obstacle_.empty(); }
  const std::string& obstacle() const { return obstacle_; }

  // ---- Terms.
  Term Fresh(DType dtype) { return terms.Unknown(next_unknown_++, dtype); }
  Term Of(Number number) { return terms.Constant(number); }
  // Returns a term that is equal to this one wherever `given` holds, and has fewer unknowns.
  Term Simplified(Term term);
  std::optional<int64_t> IntegerIn(Term term);
  Term Count(std::span<const Term> shape);
  Term Equal(const Sizes& a, const Sizes& b);

  // ---- Symbols.
  // The engine computes the same datum each time that it applies a function to the same data.
  using Origin = std::tuple<std::string_view, uint64_t, uint64_t>;
  Datum Add(Symbol symbol);
  // Returns the symbol that has this origin, and makes it the first time.
  Datum Shared(const Origin& origin, absl::FunctionRef<Symbol()> make);
  Datum Opaque() { return Add({Fresh(DType::kF64), Fresh(DType::kBool), true}); }
  // Returns a number or a truth that the engine sees plainly.
  Datum Plain(Term value);
  const Symbol* SymbolIn(const Datum& datum) const;
  bool IsOpaque(const Datum& datum) const;
  // Returns a number or a truth as a symbol, and nothing for anything else.
  std::optional<Symbol> Scalar(const Datum& datum);

  // ---- Blocks and steps.
  ValueId Add(Block block);
  NodeId Add(Step step);
  Block& operator[](ValueId value) { return blocks_[value.index]; }
  Step& operator[](NodeId node) { return steps_[node.index]; }
  // Returns the value that a datum is, or that is its node's first output, if any.
  ValueId ValueIn(const Datum& datum) const;
  // Adds a tensor of which only the rank is known.
  ValueId AddLeaf(DType dtype, int rank, Term is_constant);
  // Adds a constant with these elements, in row order.
  ValueId AddListed(DType dtype, const Shape& shape, Sizes elements);
  // Returns the elements of a block that is listed.
  Sizes Listed(const Block& block);
  // Settles for each axis that the block lists whether it counts from the end.
  void Spell(Block& block);
  int VersionOf(const OpDef& op) const;

  // These read an element. Where the index is outside the shape, the result means nothing.
  Term At(const Block& block, const Sizes& index);
  Term InOrder(const Block& block, Term offset);
  bool IsOne(Term size) { return IntegerIn(size) == 1; }
  // Returns the axes whose size is not plainly one.
  std::vector<int> LongAxes(const Sizes& shape);

  Terms& terms;
  Odometer& choices;
  Facts& facts;
  // The shape of what is being replaced. A new Reshape is checked against it.
  std::optional<Sizes> expected;
  // For each entry of a matched Reshape's `shape`, the size that it stands for.
  absl::flat_hash_map<Term, Term> meant_sizes;
  // Counts the variables over which enclosing reductions run.
  int bound_variables = 0;
  // Counts the parts of declarations that are being evaluated within each other.
  int declarations_open = 0;

 private:
  Term given_ = Terms::kTrue;
  std::string obstacle_;
  int64_t next_unknown_ = 0;
  // Each round of substitutions follows from what the rounds before it left of `given`.
  Term simplified_for_ = Terms::kTrue;
  std::vector<Terms::Substitution> rounds_;
  std::deque<Symbol> symbols_;
  absl::flat_hash_map<Origin, Datum> origins_;
  std::deque<Block> blocks_;
  std::deque<Step> steps_;
};

}  // namespace graft::prove::sizes
