// Finding the further roots of a rule with `also`, among the users of a value that is bound.
//
// A value may have any number of users, each of them a first root too. So the nearest few are tried
// first, which is enough where most fit. Where few do, the rest are sifted once for all roots.
#include <absl/container/flat_hash_set.h>

#include "engine/ir/equality.h"
#include "engine/match/binder.h"

namespace graft {

constexpr size_t kNearUses = 64;

// Each way is an index into the candidates, plus one. A candidate of none stands for distant ones.
bool Binder::MeetAlso(const Goal& goal, uint32_t way) {
  const auto& clause = rule_->clauses[goal.i].Get<AlsoClause>();
  if (way == 0) {
    way = candidates_.size() + 1;
    if (!FindFurtherRoots(clause, kNearUses, candidates_)) candidates_.emplace_back();
  }
  if (way == candidates_.size() && !candidates_.back()) {
    const std::vector<ValueId>& distant = DistantRoots(clause);
    candidates_.insert(candidates_.end(), distant.begin(), distant.end());
    ++way;
  }
  const auto missed = [&] {
    return Missed(Mismatch::Kind::kNoFurtherRoot, goal, static_cast<int>(goal.i));
  };
  if (way > candidates_.size()) return missed();
  if (way < candidates_.size()) OfferWay(way + 1);
  const ValueId value = candidates_[way - 1];
  const NodeId node = graph_.value(value).producer;
  if (std::ranges::any_of(matched_,
                          [node](const Matched& m) { return m.is_root() && m.node == node; }))
    return missed();
  Push({.step = Goal::kClause, .i = goal.i + 1});
  return MeetRoot(*clause.pattern, node, graph_.output_index(value));
}

Binder::Anchor Binder::AnchorOf(const AlsoClause& clause) const {
  Datum anchor = *frame_[clause.anchor];
  while (anchor.Is(Datum::Kind::kList) && !anchor.list().empty()) anchor = Datum(anchor.list()[0]);
  const ValueId value = ValueIn(graph_, anchor);
  const NodeId named = value ? graph_.value(value).producer : NodeId();
  return {value, named && named.index < first_new_node_ &&
                     (anchor.Is(Datum::Kind::kNode) || clause.anchor_names_node)};
}

// Adds them in order, following at most `max_uses` of each value. Tells whether that was all.
bool Binder::FindFurtherRoots(const AlsoClause& clause, size_t max_uses,
                              std::vector<ValueId>& found) const {
  const auto [start, by_node] = AnchorOf(clause);
  if (!start) return true;

  const size_t first = found.size();
  bool complete = true;
  absl::flat_hash_set<NodeId> seen;
  const auto add_outputs = [&](NodeId node) {
    for (uint32_t i = 0; i < graph_.node(node).num_outputs; ++i)
      found.push_back(graph_.output(node, i));
  };
  const auto add_users = [&](ValueId value) {
    UseId use = graph_.value(value).first_use;
    for (size_t left = max_uses; use && left > 0; use = graph_.use(use).next, --left) {
      const NodeId user = graph_.use(use).user;
      if (user.index >= first_new_node_ || graph_.node(user).region != region_) continue;
      if (std::ranges::count(clause.ops, &graph_.op(user)) > 0 && seen.insert(user).second)
        add_outputs(user);
    }
    complete &= !use;
  };
  // A node's name joins patterns through any of its outputs, or as the further root itself.
  if (by_node)
    add_outputs(graph_.value(start).producer);
  else
    add_users(start);
  size_t level = first;
  for (int depth = by_node ? 0 : 1; depth < clause.depth && level < found.size(); ++depth) {
    for (const size_t end = found.size(); level < end; ++level) add_users(found[level]);
  }
  std::sort(found.begin() + static_cast<ptrdiff_t>(first), found.end());
  return complete;
}

// Returns the roots beyond the near ones, less those that fail whatever the rule's names are bound
// to.
const std::vector<ValueId>& Binder::DistantRoots(const AlsoClause& clause) {
  if (std::exchange(distant_revision_, graph_.revision()) != graph_.revision())
    distant_roots_.clear();
  const Anchor anchor = AnchorOf(clause);
  const auto [entry, is_new] =
      distant_roots_.try_emplace(std::tuple(&clause, anchor.value, anchor.by_node, region_));
  std::vector<ValueId>& distant = entry->second;
  if (!is_new) return distant;

  std::vector<ValueId> near;
  FindFurtherRoots(clause, kNearUses, near);
  FindFurtherRoots(clause, SIZE_MAX, distant);
  Frame unbound(frame_.size());
  Binder sifter(facts_, unbound);
  std::erase_if(distant, [&](ValueId value) {
    if (std::ranges::binary_search(near, value)) return true;
    // A probe is to hear why they fail, and only a rule's own search sees past an activation.
    return probe_ == nullptr && facts_.FusedActivation(graph_.value(value).producer) == nullptr &&
           sifter.Test(*clause.pattern, value) == false;
  });
  return distant;
}

}  // namespace graft
