// What a rule asks beyond its first pattern: conditions, and no stray uses.
#include "engine/binder.h"
#include "engine/equality.h"
#include "engine/interpreter.h"

namespace graft {

using Miss = Mismatch::Kind;

constexpr size_t kManyUses = 16;

bool Binder::MeetRoot(const Pattern& pattern, NodeId node, uint32_t output) {
  if (output >= graph_.node(node).num_outputs) return false;
  const ValueId value = graph_.output(node, output);
  Push({.step = Goal::kValue, .pattern = &pattern, .value = value});
  return graph_.value(value).kind != ValueKind::kAbsent;
}

bool Binder::MeetClause(const Goal& goal, uint32_t way) {
  const std::vector<Clause>& clauses = rule_->clauses;
  // Uses are cheaper to check than conditions, so that is done as soon as the last pattern has
  // matched. Not so for a long chain, each of whose lengths is tried in turn.
  if (goal.i == (spelled_.size() > kManyUses ? clauses.size() : rule_->clauses_before_use_check)) {
    if (!UsesAreSpelledOut() || (!rule_->quantized && TouchesQuantized())) return false;
  }
  if (goal.i == clauses.size()) return true;
  const Clause& clause = clauses[goal.i];
  if (clause.kind == Clause::Kind::kAlso) return MeetAlso(goal, way);

  Push({.step = Goal::kClause, .i = goal.i + 1});
  Interpreter interpreter(facts_, frame_, version_, builder_);
  const Datum result = interpreter.Evaluate(*clause.expr);
  const bool holds = clause.kind == Clause::Kind::kWhere
                         ? result.is_true()
                         : !result.is_unknown() && interpreter.Bind(clause.target, result);
  return holds || Missed(Miss::kClause, goal, static_cast<int>(goal.i));
}

bool Binder::UsesAreSpelledOut() {
  // Only a long chain or list is worth sorting.
  const bool is_long = spelled_.size() > kManyUses;
  if (is_long) {
    sorted_uses_ = spelled_;
    std::ranges::sort(sorted_uses_);
  }
  const auto is_spelled = [&](UseId use) {
    return is_long ? std::ranges::binary_search(sorted_uses_, use)
                   : std::ranges::count(spelled_, use) > 0;
  };
  for (const Matched& match : matched_) {
    if (match.is_root() || match.shared) continue;
    for (uint32_t i = 0; i < graph_.node(match.node).num_outputs; ++i) {
      for (UseId use = graph_.value(graph_.output(match.node, i)).first_use; use;
           use = graph_.use(use).next) {
        const bool is_old = graph_.use(use).user.index < first_new_node_;
        if (!is_old || is_spelled(use)) continue;
        if (probe_ != nullptr) Tell(Miss::kStrayUse, match, graph_.use(use).value, use);
        return false;
      }
    }
  }
  return true;
}

bool Binder::TouchesQuantized() {
  if (!graph_.has_quantization()) return false;
  return std::ranges::any_of(matched_, [&](const Matched& match) {
    const auto quantized = [&](ValueId value) {
      if (!value || !graph_.declared_type(value).quantization) return false;
      if (probe_ != nullptr) Tell(Miss::kQuantized, match, value, {});
      return true;
    };
    return quantized(match.value) || std::ranges::any_of(graph_.Operands(match.node), quantized);
  });
}

}  // namespace graft
