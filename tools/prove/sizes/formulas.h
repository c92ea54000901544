// What operators do to shapes and indices. A test holds each formula to its kernel.
//
// Arithmetic on elements is left out: each such operator is a function of which nothing is known.
#pragma once

#include <absl/functional/function_ref.h>

#include "tools/prove/sizes/sketch.h"
#include "tools/prove/symbolic/element.h"

namespace graft::prove::sizes {

// One node, as a formula sees it.
struct Use {
  Sketch& sketch;
  const Step& step;
  absl::FunctionRef<Datum(int arg)> read;  // Gives an argument as a pattern would see it.
  Term needs = Terms::kTrue;               // What must hold for the node to run.

  const Block& in(int operand) const { return sketch[step.operands[operand].value()]; }
  bool has(std::string_view arg) const { return !step.Stored(step.op->FindArg(arg)).is_none(); }
  Datum arg(std::string_view name) const { return read(step.op->FindArg(name)); }
  // Returns the numbers in an argument, in row order. Gives up unless they are whole.
  Sizes Integers(std::string_view name) const;
  bool Flag(std::string_view name) const;
  // Returns axes counted from the start, or nothing if they are not different ones of so many.
  std::optional<Shape> Axes(std::string_view name, int64_t rank) const;
  // Returns a name that only nodes have which do the same to elements.
  std::string FunctionName() const;
  void Need(Term truth) { needs = sketch.terms.And(needs, truth); }
  void Forbid(Element truth) { Need((!truth).value); }
};

// Returns the results' shapes and elements, or none if no sizes would let the node run.
using Formula = std::vector<Block> (*)(Use&);

// Returns whether the operand says where elements go or how many there are.
bool PlacesElements(const OpDef& op, int operand);
// Returns whether the argument is a parameter whose default is a literal. One that spells that out
// stands for one that leaves it out too, as patterns and expressions see no difference.
bool HasPlainDefault(const OpDef& op, int arg, int version);
bool HasKernel(const OpDef& op);
// Returns null if the operator has no formula.
Formula FormulaOf(const OpDef& op);

// ---- In elementwise.cc.
// Returns the shape that two broadcast to, and adds to `needs` that they do.
Sizes Broadcast(Sketch& sketch, const Sizes& a, const Sizes& b, Term& needs);
// Returns the block repeated to a shape that it broadcasts to.
Block Stretched(Sketch& sketch, const Block& block, const Sizes& shape);
// Returns a function of each element, of which nothing is known.
Block Mapped(Sketch& sketch, const Block& block, const std::string& function);
std::vector<Block> Elementwise(Use& use);
std::vector<Block> Expand(Use& use);
std::vector<Block> Tile(Use& use);
std::vector<Block> Reduce(Use& use);
std::vector<Block> AlongAxis(Use& use);

// ---- In cuts.cc.
// Returns the ways in which the operator pads, and none for any other operator.
std::vector<std::string_view> ModesOf(const OpDef& op);
std::vector<Block> Slice(Use& use);
std::vector<Block> Split(Use& use);
std::vector<Block> Concat(Use& use);
std::vector<Block> Pad(Use& use);
std::vector<Block> MirrorPad(Use& use);

// ---- In reshapes.cc.
std::vector<Block> Transpose(Use& use);
std::vector<Block> Reshape(Use& use);
std::vector<Block> Flatten(Use& use);
std::vector<Block> Squeeze(Use& use);
std::vector<Block> Unsqueeze(Use& use);

}  // namespace graft::prove::sizes
