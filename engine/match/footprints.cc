#include "engine/match/footprints.h"

namespace graft {
namespace {

constexpr size_t kFewRules = 200;
constexpr uintptr_t kLineBytes = 64;
// A large rule often fails early, and most of it would be fetched in vain.
constexpr size_t kMaxLines = 160;

uintptr_t LineOf(const void* address) { return reinterpret_cast<uintptr_t>(address) / kLineBytes; }

}  // namespace

Footprints::Footprints(std::span<const Rule* const> rules) {
  if (rules.size() <= kFewRules) return;
  lines_.reserve(rules.size() * kMaxLines);  // Untouched memory is free; growing would copy.
  ends_.push_back(0);
  for (const Rule* rule : rules) {
    Add(*rule);
    ends_.push_back(lines_.size());
  }
}

template <typename T>
void Footprints::AddMemory(std::span<const T> objects) {
  const std::span<const std::byte> bytes = std::as_bytes(objects);
  for (size_t at = 0; at < bytes.size() && lines_.size() < ends_.back() + kMaxLines;) {
    const std::byte* address = &bytes[at];
    if (lines_.size() == ends_.back() || LineOf(lines_.back()) != LineOf(address))
      lines_.push_back(address);
    at += kLineBytes - reinterpret_cast<uintptr_t>(address) % kLineBytes;
  }
}

void Footprints::Add(const Rule& rule) {
  AddMemory(std::span(&rule, 1));
  Add(*rule.pattern);
  AddMemory(std::span(rule.clauses));
  for (const Clause& clause : rule.clauses) {
    clause.Visit([this](const WhereClause& where) { Add(*where.condition); },
                 [this](const LetClause& let) { Add(*let.value); },
                 [this](const AlsoClause& also) { Add(*also.pattern); });
  }
  AddMemory(std::span(rule.replacements));
  for (const Replacement& replacement : rule.replacements) Add(*replacement.expr);
}

void Footprints::Add(const Pattern& pattern) {
  AddMemory(std::span(&pattern, 1));
  const auto* node = pattern.As<NodePattern>();
  if (node == nullptr) {
    if (pattern.Is<LeafPattern, LiteralPattern>()) return;
    for (const Pattern* child : ChildrenOf(pattern)) Add(*child);
    return;
  }
  if (node->ops.size() == 1) {
    AddMemory(std::span(node->ops));
    AddMemory(std::span(node->ops[0].named));
    for (const OpPattern::Named& named : node->ops[0].named) Add(*named.pattern);
  }
  AddMemory(std::span(node->operands));
  for (const Pattern* operand : node->operands) Add(*operand);
}

void Footprints::Add(const Expr& expr) {
  AddMemory(std::span(&expr, 1));
  if (expr.Is<VariableExpr, LiteralExpr>()) return;
  if (const auto* call = expr.As<HookExpr>()) AddMemory(std::span(call->args));
  if (const auto* node = expr.As<NewNodeExpr>()) {
    AddMemory(std::span(node->operands));
    AddMemory(std::span(node->named));
  }
  for (const Expr* child : ChildrenOf(expr)) Add(*child);
}

}  // namespace graft
