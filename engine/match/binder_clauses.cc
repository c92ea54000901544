// What a rule asks beyond its first pattern: conditions, and no stray uses.
#include "engine/eval/interpreter.h"
#include "engine/match/binder.h"
#include "engine/match/conditions.h"

namespace graft {

using Miss = Mismatch::Kind;

namespace {

constexpr size_t kManyUses = 16;
constexpr size_t kMaxFailuresKept = 32;

}  // namespace

bool Binder::MeetFirstRoot(NodeId node, uint32_t output) {
  const uint32_t count = graph_.node(node).num_outputs;
  if (output + 1 < count) OfferWay({.step = Goal::kRoot, .node = node}, output + 1);
  Push({.step = Goal::kClause});
  return output < count && MeetRoot(*rule_->pattern, graph_.output(node, output));
}

bool Binder::MeetRoot(const Pattern& pattern, ValueId value) {
  return graph_.value(value).kind != ValueKind::kAbsent && MeetValue({&pattern, value});
}

bool Binder::MeetClauses(uint32_t first) {
  const std::vector<Clause>& clauses = rule_->clauses;
  // Uses are cheaper to check than conditions, so that is done as soon as the last pattern has
  // matched. Not so for a long chain, each of whose lengths is tried in turn.
  const size_t use_check = matched_.size() + spelled_.size() > kManyUses + 1
                               ? clauses.size()
                               : rule_->clauses_before_use_check;
  // With `also`, a later failure may depend on which nodes are matched, and not just on the names.
  const bool remembers = in_long_list_ && rule_->clauses_before_use_check == 0;
  Interpreter interpreter(facts_, frame_, version_, builder_);
  for (uint32_t i = first;; ++i) {
    if (i == use_check && (!UsesAreSpelledOut() ||
                           (graph_.has_quantization() && !rule_->quantized && TouchesQuantized())))
      return false;
    if (i == clauses.size()) return true;
    if (clauses[i].Is<AlsoClause>()) return MeetAlso(i);
    if (remembers && HaveFailedBefore(BindingsSoFar())) return false;
    const bool holds = clauses[i].Visit(
        [&](const WhereClause& where) { return interpreter.Evaluate(*where.condition).is_true(); },
        [&](const LetClause& let) {
          const Datum value = interpreter.Evaluate(*let.value);
          return !value.is_unknown() && interpreter.Bind(let.target, value);
        },
        [](const AlsoClause&) { return false; });  // It was met above.
    if (holds) continue;
    if (remembers) {
      if (failed_bindings_.size() == kMaxFailuresKept) failed_bindings_.pop_back();
      failed_bindings_.push_back(BindingsSoFar());
    }
    return Missed(Miss::kClause, {}, static_cast<int>(i));
  }
}

Binder::SlotValues Binder::BindingsSoFar() const {
  SlotValues bindings;
  for (const int slot : trail_) {
    if (slot >= 0 && frame_[slot]) bindings.emplace_back(slot, *frame_[slot]);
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
  sorted_uses_.clear();
  // Only a long chain or list is worth sorting.
  const auto is_spelled = [&](UseId use) {
    if (matched_.size() + spelled_.size() <= kManyUses)
      return std::ranges::count(matched_, use, &Matched::use) + std::ranges::count(spelled_, use) >
             0;
    if (sorted_uses_.empty()) {
      sorted_uses_ = spelled_;
      for (const Matched& match : matched_) sorted_uses_.push_back(match.use);
      std::ranges::sort(sorted_uses_);
    }
    return std::ranges::binary_search(sorted_uses_, use);
  };
  for (const Matched& match : matched_) {
    if (match.is_root() || match.shared) continue;
    const Use& own = graph_.use(match.use);
    if (!own.previous && !own.next && graph_.node(match.node).num_outputs == 1) continue;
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
