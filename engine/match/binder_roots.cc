// Trying the further roots of a rule with `also`.
//
// A value may have any number of users, each of them a first root too. So the nearest few are tried
// first, which is enough where most fit. The rest come from an index that serves all first roots.
#include "engine/match/binder.h"
#include "engine/match/sieves.h"

namespace graft {

constexpr size_t kNearUses = 64;

bool Binder::MeetAlso(uint32_t clause) {
  const auto first = static_cast<uint32_t>(candidates_.size());
  const bool is_complete =
      FindFurtherRoots(graph_, {*rule_, frame_, version_, builder_, region_, first_new_node_},
                       clause, kNearUses, candidates_);
  return MeetNear({.step = Goal::kNear, .i = clause, .j = first, .k = !is_complete}, 0);
}

// `k` tells whether there are distant roots too.
bool Binder::MeetNear(const Goal& goal, uint32_t way) {
  const bool has_distant = goal.k != 0;
  const size_t at = goal.j + way;
  if (at == candidates_.size()) {
    return has_distant ? MeetDistant({.step = Goal::kDistant, .i = goal.i, .j = goal.j}, 0)
                       : Missed(Mismatch::Kind::kNoFurtherRoot, {}, static_cast<int>(goal.i));
  }
  if (at + 1 < candidates_.size() || has_distant) OfferWay(goal, way + 1);
  return MeetFurtherRoot(goal.i, candidates_[at]);
}

// In way 0, the goal has no value yet.
bool Binder::MeetDistant(const Goal& goal, uint32_t way) {
  const SearchState search = {*rule_, frame_, version_, builder_, region_, first_new_node_};
  RootIndex& index = sieves().RootsFor(search, goal.i, sifts());
  Goal rest = goal;
  const RootIndex::Wanted wanted = index.WantedBy(search);
  ValueId& value = rest.site.value;
  do {
    value = index.Next(wanted, value);
  } while (value && std::binary_search(candidates_.begin() + goal.j, candidates_.end(), value));
  if (!value)
    return way == 0 && Missed(Mismatch::Kind::kNoFurtherRoot, {}, static_cast<int>(goal.i));
  OfferWay(rest, 1);
  return MeetFurtherRoot(goal.i, value);
}

bool Binder::MeetFurtherRoot(uint32_t clause, ValueId value) {
  const NodeId node = graph_.value(value).producer;
  if (std::ranges::any_of(matched_,
                          [node](const Matched& m) { return m.is_root() && m.node == node; }))
    return Missed(Mismatch::Kind::kNoFurtherRoot, {}, static_cast<int>(clause));
  Push({.step = Goal::kClause, .i = clause + 1});
  return MeetRoot(*rule_->clauses[clause].Get<AlsoClause>().pattern, value);
}

}  // namespace graft
