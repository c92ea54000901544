// Compiled patterns.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "engine/base/source.h"
#include "engine/ir/datum.h"
#include "engine/ir/dialect.h"

namespace graft {

struct Pattern {
  enum class Kind : uint8_t {
    kAny,         // `_`
    kVariable,    // Binds `slot`, or equals what it holds.
    kLiteral,     // As an operand: a constant filled with `literal`, or absent if that is `none`.
    kList,        // Only in a named argument: a list whose items match `children`.
    kEither,      // One of `children`.
    kBoth,        // All of `children`.
    kNamed,       // children[0], whose node `slot` names.
    kOutputOf,    // Output `output` of the node that `slot` names.
    kCall,        // Output `output` of a node that has one of `forms`, with `children` as operands.
    kGroup,       // Like kCall, but `children` are the leaves of a tree of such nodes.
    kChain,       // Links that match children[0], through their first operand, down to children[1].
    kRepeat,      // Any number of operands that each match children[0].
    kAllOutputs,  // As many operands as children[0]'s node has outputs, which they are, in order.
  };

  // What a call asks of the arguments of one of its operators.
  struct Form {
    struct Named {
      int arg;
      const Pattern* pattern;
    };
    const OpDef* op;
    std::vector<Named> named;
    uint64_t unmentioned = 0;  // A bit for each argument that must be absent or at its default.
  };

  // Each round of a repetition binds `inner`, and `outer` becomes the list of those bindings.
  struct Gathered {
    int inner;
    int outer;
  };

  Kind kind = Kind::kAny;
  bool constant = false;     // kAny, kVariable: `const`.
  bool optional = false;     // kAny, kVariable: the operand may be absent.
  bool names_node = false;   // kVariable: `@` binds the same name, so this spells out a use.
  bool approximate = false;  // kLiteral: `~`.
  bool shared = false;       // kCall, kGroup: the node may have other uses.
  bool open = false;         // kCall: `..`.
  bool has_lists = false;    // kCall: a child is a kRepeat or a kAllOutputs.
  bool ordered = false;      // kCall: a chain's link, whose operands are never swapped.
  int slot = -1;
  int output = 0;
  int min_links = 0;
  int max_links = 0;
  Span span;
  Datum literal;
  std::vector<const Pattern*> children;
  std::vector<Form> forms;  // By OpDef::id.
  std::vector<Gathered> gathered;

  const Form* FormOf(const OpDef& op) const {
    const auto found =
        std::ranges::lower_bound(forms, op.id, {}, [](const Form& f) { return f.op->id; });
    return found != forms.end() && found->op == &op ? &*found : nullptr;
  }
};

// An operator's arguments are numbered by the bits of Form::unmentioned.
inline constexpr int kMaxArgs = 64;
// The binder tries every way to split a group's operands.
inline constexpr int kMaxGroupOperands = 8;

}  // namespace graft
