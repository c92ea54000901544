// Compiled patterns. docs/extending.md lists the steps for adding a form.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "engine/base/source.h"
#include "engine/ir/datum.h"
#include "engine/ir/dialect.h"
#include "engine/program/one_of.h"

namespace graft {

struct Pattern;

// An operator's arguments are numbered by the bits of OpPattern::unmentioned.
inline constexpr int kMaxArgs = 64;
// The binder tries every way to split a group's operands, so there can be only a few.
inline constexpr int kMaxGroupOperands = 8;

// What a call or a group asks of the arguments of one of the operators that it allows.
struct OpPattern {
  struct Named {
    int arg;  // An index into OpDef::args.
    const Pattern* pattern;
  };
  const OpDef* op;
  std::vector<Named> named;
  uint64_t unmentioned = 0;  // Has a bit for each argument that must be absent or at its default.

  // Returns the pattern that is given for that argument by name, or null.
  const Pattern* NamedFor(int arg) const;
};

// ---- What several forms have in common.

// Matches a value without looking at the node that computes it.
struct LeafPattern {
  bool constant = false;  // `const x`: the value must be a constant.
  bool optional = false;  // `x?`: the operand may be absent.
};

// Binds a variable, or must agree with what the variable holds already.
struct BindingPattern {
  int slot = -1;  // The variable's place in the frame.
};

// Matches an output of a node by the node's operator and arguments.
struct NodePattern {
  std::vector<OpPattern> ops;  // The operators that it allows, sorted by OpDef::id.
  std::vector<const Pattern*> operands;
  int output = 0;             // `Op(…)[1]`: which of the node's outputs the value is.
  bool shared = false;        // `shared`: the node may have other uses.
  bool open = false;          // `..`: the node may have more operands.
  bool any_operator = false;  // `_(…)`: `ops` has every operator that takes these arguments.

  // Returns what the pattern asks of a node of `op`, or null if it does not allow that operator.
  const OpPattern* Find(const OpDef& op) const {
    const auto found =
        std::ranges::lower_bound(ops, op.id, {}, [](const OpPattern& one) { return one.op->id; });
    return found != ops.end() && found->op == &op ? &*found : nullptr;
  }
};

// Matches a pattern several times, which makes the variables in that pattern lists.
struct RepetitionPattern {
  // Each round binds the slot `inner`, and the slot `outer` becomes the list of those bindings.
  struct Gathered {
    int inner;
    int outer;
  };
  std::vector<Gathered> gathered;
};

// ---- The forms.

// `_`
struct AnyPattern : LeafPattern {};

// `x`
struct VariablePattern : LeafPattern, BindingPattern {
  bool names_node = false;  // An `@` binds the same name, so this spells out a use of that node.
};

// `0`, `~0.5`, `none`. As an operand it matches a constant that is filled with the value, or, for
// `none`, the lack of an operand.
struct LiteralPattern {
  Datum value;
  bool approximate = false;  // `~`
};

// `[1, n]`, which stands only in a named argument.
struct ListPattern {
  std::vector<const Pattern*> items;
};

// `a | b`
struct EitherPattern {
  std::vector<const Pattern*> alternatives;
};

// A use of a parameter within a `pattern` definition. All uses of one parameter match one value.
struct ParameterPattern {
  const Pattern* argument;  // What the caller gave for the parameter.
  const Pattern* variable;  // A VariablePattern that those uses share.
};

// `n @ Op(…)`, which binds the node.
struct NamedPattern : BindingPattern {
  const Pattern* node = nullptr;
};

// `n[1]`: an output of the node that an `@` elsewhere binds.
struct OutputPattern : BindingPattern {
  int output = 0;
};

// `Op(a, b, name: c)`
struct CallPattern : NodePattern {
  bool has_lists = false;  // An operand is a RepeatPattern or an AllOutputsPattern.
  bool ordered = false;    // It is a chain's link, whose operands are never swapped.
};

// `Op{a, b, c}`: a tree of nodes of one operator, whose leaves are the operands in any order.
struct GroupPattern : NodePattern {};

// `Op*(bottom, …)`, `Op+(…)`, `Op?(…)`: nodes that are linked through their first operands.
struct ChainPattern : RepetitionPattern {
  const Pattern* link = nullptr;    // A CallPattern, perhaps within a NamedPattern.
  const Pattern* bottom = nullptr;  // Matches the first operand of the last link.
  int min_links = 0;
  int max_links = 0;
};

// `item...`: any number of a call's operands, each of which matches the item.
struct RepeatPattern : RepetitionPattern {
  const Pattern* item = nullptr;
};

// `Op(…)[:]`: as many of a call's operands as that node has outputs, which they are, in order.
struct AllOutputsPattern {
  const Pattern* node = nullptr;
};

struct Pattern : OneOf<AnyPattern, VariablePattern, LiteralPattern, ListPattern, EitherPattern,
                       ParameterPattern, NamedPattern, OutputPattern, CallPattern, GroupPattern,
                       ChainPattern, RepeatPattern, AllOutputsPattern> {
  Span span;
};

// Returns the patterns directly within `pattern`, except for those of its named arguments. Every
// walk over patterns is built on this.
absl::InlinedVector<const Pattern*, 4> ChildrenOf(const Pattern& pattern);

// Calls `visit` on `pattern` and on all within it, named arguments included, parents first.
void ForEachPart(const Pattern& pattern, absl::FunctionRef<void(const Pattern&)> visit);

// Returns `pattern` without the `n @` before it, if it has any.
inline const Pattern& WithoutNames(const Pattern& pattern) {
  const Pattern* inner = &pattern;
  while (const auto* named = inner->As<NamedPattern>()) inner = named->node;
  return *inner;
}

// Returns the slot that `pattern` itself binds, or -1 if it binds none.
inline int SlotOf(const Pattern& pattern) {
  const auto* binding = pattern.As<BindingPattern>();
  return binding != nullptr ? binding->slot : -1;
}

}  // namespace graft
