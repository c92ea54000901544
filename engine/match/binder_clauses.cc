// What a rule asks beyond its first pattern: conditions, and no stray uses.
#include "engine/eval/interpreter.h"
#include "engine/ir/equality.h"
#include "engine/match/binder.h"

namespace graft {

using Miss = Mismatch::Kind;

namespace {

constexpr size_t kManyUses = 16;
constexpr size_t kMaxFailuresKept = 32;

// Whether no expression can tell the two apart, as it can two constants that are merely equal.
bool Identical(const Datum& a, const Datum& b) {
  if (a.Is(Datum::Kind::kList) && b.Is(Datum::Kind::kList))
    return std::ranges::equal(a.list(), b.list(), Identical);
  if (a.Is(Datum::Kind::kTensor) && b.Is(Datum::Kind::kTensor) && a.value() != b.value())
    return false;
  return a == b && a.unresolved() == b.unresolved();
}

}  // namespace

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
  if (clause.Is<AlsoClause>()) return MeetAlso(goal, way);

  // With `also`, a later failure may depend on which nodes are matched, and not just on the names.
  const bool remembers = in_long_list_ && rule_->clauses_before_use_check == 0;
  if (remembers && HaveFailedBefore(BindingsSoFar())) return false;

  Push({.step = Goal::kClause, .i = goal.i + 1});
  Interpreter interpreter(facts_, frame_, version_, builder_);
  const bool holds = clause.Visit(
      [&](const WhereClause& where) { return interpreter.Evaluate(*where.condition).is_true(); },
      [&](const LetClause& let) {
        const Datum value = interpreter.Evaluate(*let.value);
        return !value.is_unknown() && interpreter.Bind(let.target, value);
      },
      [](const AlsoClause&) { return false; });  // It was met above.
  if (holds) return true;
  if (remembers) {
    if (failed_bindings_.size() == kMaxFailuresKept) failed_bindings_.pop_back();
    failed_bindings_.push_back(BindingsSoFar());
  }
  return Missed(Miss::kClause, goal, static_cast<int>(goal.i));
}

Binder::SlotValues Binder::BindingsSoFar() const {
  SlotValues bindings;
  for (const auto& [slot, earlier] : trail_) {
    if (!earlier && frame_[slot]) bindings.emplace_back(slot, *frame_[slot]);
  }
  return bindings;
}

bool Binder::HaveFailedBefore(const SlotValues& bindings) const {
  return std::ranges::any_of(failed_bindings_, [&](const SlotValues& failed) {
    return std::ranges::equal(failed, bindings, [](const auto& a, const auto& b) {
      return a.first == b.first && Identical(a.second, b.second);
    });
  });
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
