// Finding one's way in a compiled pattern.
#pragma once

#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/program/program.h"

namespace graft::why {

// Calls `visit` on a pattern and all below it, those of named arguments included, parents first.
inline void ForEachPart(const Pattern& pattern, absl::FunctionRef<void(const Pattern&)> visit) {
  visit(pattern);
  for (const Pattern* child : pattern.children) ForEachPart(*child, visit);
  if (pattern.forms.empty()) return;
  for (const Pattern::Form::Named& named : pattern.forms[0].named)
    ForEachPart(*named.pattern, visit);
}

// The same for all of a rule's roots.
inline void ForEachPart(const Rule& rule, absl::FunctionRef<void(const Pattern&)> visit) {
  ForEachPart(*rule.pattern, visit);
  for (const Clause& clause : rule.clauses) {
    if (clause.pattern != nullptr) ForEachPart(*clause.pattern, visit);
  }
}

// The text of a call, also where the pattern is the name before it.
inline Span SpanOfCall(const Pattern& pattern) {
  return pattern.kind == Pattern::Kind::kNamed ? pattern.children[0]->span : pattern.span;
}

// The operators of which the pattern's topmost node can be, each once.
inline void AddTopOperators(const Pattern& pattern, std::vector<const OpDef*>& ops) {
  for (const Pattern::Form& form : pattern.forms) {
    if (std::ranges::count(ops, form.op) == 0) ops.push_back(form.op);
  }
  if (!pattern.forms.empty()) return;
  const bool needs_link = pattern.kind == Pattern::Kind::kChain && pattern.min_links > 0;
  for (const Pattern* child :
       std::span(pattern.children).first(needs_link ? 1 : pattern.children.size()))
    AddTopOperators(*child, ops);
}

// Returns whether `op` is undeclared, but has the name of one that the topmost node can be.
inline bool IsUndeclaredNamesake(const Pattern& pattern, const OpDef& op) {
  if (op.declared()) return false;
  std::vector<const OpDef*> ops;
  AddTopOperators(pattern, ops);
  return std::ranges::count(ops, op.name, &OpDef::name) > 0;
}

// "Div or Mul".
inline std::string NameTopOperators(const Pattern& pattern) {
  constexpr size_t kMaxNamed = 5;
  std::vector<const OpDef*> ops;
  AddTopOperators(pattern, ops);
  if (ops.size() > kMaxNamed) return Cat("one of the pattern's ", ops.size(), " operators");
  return Join(ops, " or ", [](const OpDef* op) { return op->name; });
}

}  // namespace graft::why
