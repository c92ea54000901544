// What a rule asks beyond its first pattern: further roots, conditions, and no stray uses.
#include <absl/container/flat_hash_set.h>

#include "engine/binder.h"
#include "engine/equality.h"
#include "engine/interpreter.h"

namespace graft {

using Miss = Mismatch::Kind;

bool Binder::MeetRoot(const Pattern& pattern, NodeId node, uint32_t output) {
  if (output >= graph_.node(node).num_outputs) return false;
  const ValueId value = graph_.output(node, output);
  Push({.step = Goal::kValue, .pattern = &pattern, .value = value});
  return graph_.value(value).kind != ValueKind::kAbsent;
}

bool Binder::MeetClause(const Goal& goal, uint32_t way) {
  const std::vector<Clause>& clauses = rule_->clauses;
  // Uses are cheaper to check than conditions, so that is done as soon as the last pattern has
  // matched.
  if (goal.i == rule_->clauses_before_use_check) {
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

// The candidates are found once, and each way is an index into them, plus one.
bool Binder::MeetAlso(const Goal& goal, uint32_t way) {
  const Clause& clause = rule_->clauses[goal.i];
  if (way == 0) {
    way = candidates_.size() + 1;
    FindFurtherRoots(clause);
  }
  if (way > candidates_.size()) return Missed(Miss::kNoFurtherRoot, goal, static_cast<int>(goal.i));
  if (way < candidates_.size()) OfferWay(way + 1);
  const ValueId value = candidates_[way - 1];
  const NodeId node = graph_.value(value).producer;
  if (std::ranges::any_of(matched_,
                          [node](const Matched& m) { return m.is_root() && m.node == node; }))
    return Missed(Miss::kNoFurtherRoot, goal, static_cast<int>(goal.i));
  Push({.step = Goal::kClause, .i = goal.i + 1});
  return MeetRoot(*clause.pattern, node, graph_.output_index(value));
}

void Binder::FindFurtherRoots(const Clause& clause) {
  Datum anchor = *frame_[clause.anchor];
  while (anchor.Is(Datum::Kind::kList) && !anchor.list().empty()) anchor = Datum(anchor.list()[0]);
  const ValueId start = ValueIn(graph_, anchor);
  if (!start) return;

  const size_t first = candidates_.size();
  absl::flat_hash_set<NodeId> seen;
  const auto add_outputs = [&](NodeId node) {
    for (uint32_t i = 0; i < graph_.node(node).num_outputs; ++i)
      candidates_.push_back(graph_.output(node, i));
  };
  const auto add_users = [&](ValueId value) {
    for (UseId use = graph_.value(value).first_use; use; use = graph_.use(use).next) {
      const NodeId user = graph_.use(use).user;
      if (user.index >= first_new_node_ || graph_.node(user).region != region_) continue;
      if (std::ranges::count(clause.ops, &graph_.op(user)) > 0 && seen.insert(user).second)
        add_outputs(user);
    }
  };
  // A node's name joins patterns through any of its outputs, or as the further root itself.
  const NodeId named = graph_.value(start).producer;
  const bool by_node = named && named.index < first_new_node_ &&
                       (anchor.Is(Datum::Kind::kNode) || clause.anchor_names_node);
  if (by_node)
    add_outputs(named);
  else
    add_users(start);
  size_t level = first;
  for (int depth = by_node ? 0 : 1; depth < clause.depth && level < candidates_.size(); ++depth) {
    for (const size_t end = candidates_.size(); level < end; ++level) add_users(candidates_[level]);
  }
  std::sort(candidates_.begin() + static_cast<ptrdiff_t>(first), candidates_.end());
}

bool Binder::UsesAreSpelledOut() {
  // Only a long chain or list is worth sorting.
  const bool is_long = spelled_.size() > 16;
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
