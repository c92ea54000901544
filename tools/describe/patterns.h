// Finds the parts of a compiled pattern that a message talks about.
#pragma once

#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/program/program.h"

namespace graft {

// Calls `visit` on every part of each of the rule's roots, parents first.
inline void ForEachPart(const Rule& rule, absl::FunctionRef<void(const Pattern&)> visit) {
  for (const Pattern* root : RootsOf(rule)) ForEachPart(*root, visit);
}

// Returns the span of a call, also where `pattern` is the name before it.
inline Span SpanOfCall(const Pattern& pattern) {
  const auto* named = pattern.As<NamedPattern>();
  return named != nullptr ? named->node->span : pattern.span;
}

// Adds the operators that the pattern's topmost node can have, each once.
inline void AddTopOperators(const Pattern& pattern, std::vector<const OpDef*>& ops) {
  if (const auto* node = pattern.As<NodePattern>()) {
    for (const OpPattern& form : node->ops) {
      if (std::ranges::count(ops, form.op) == 0) ops.push_back(form.op);
    }
  } else if (const auto* chain = pattern.As<ChainPattern>();
             chain != nullptr && chain->min_links > 0) {
    AddTopOperators(*chain->link, ops);
  } else {
    for (const Pattern* child : ChildrenOf(pattern)) AddTopOperators(*child, ops);
  }
}

// Returns whether `op` is undeclared, but has the name of one that the topmost node can have.
inline bool IsUndeclaredNamesake(const Pattern& pattern, const OpDef& op) {
  if (op.declared()) return false;
  std::vector<const OpDef*> ops;
  AddTopOperators(pattern, ops);
  return std::ranges::count(ops, op.name, &OpDef::name) > 0;
}

// Names the operators that the topmost node can have, as in "Div or Mul".
inline std::string NameTopOperators(const Pattern& pattern) {
  constexpr size_t kMaxNamed = 5;
  std::vector<const OpDef*> ops;
  AddTopOperators(pattern, ops);
  if (ops.size() > kMaxNamed) return Cat("one of the pattern's ", ops.size(), " operators");
  return Join(ops, " or ", [](const OpDef* op) { return op->name; });
}

}  // namespace graft
