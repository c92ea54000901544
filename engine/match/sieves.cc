#include "engine/match/sieves.h"

namespace graft {

void Sieves::CatchUp(bool thrifty) {
  constexpr int64_t kBaseAllowance = 1 << 15;
  const Graph& graph = facts_.graph();
  if (graph.revision() == revision_) return;
  NoteUnchanged();
  if (thrifty && roots_sifted_ + chains.sifted() > kBaseAllowance + 2 * graph.node_count()) {
    is_stale_ = true;
    return;
  }
  chains.Forget();
  roots_.clear();
}

RootIndex& Sieves::RootsFor(const SearchState& search, size_t clause, bool sifts) {
  const auto& also = search.rule.clauses[clause].Get<AlsoClause>();
  std::unique_ptr<RootIndex>& index =
      roots_[{also.pattern, AnchorOf(facts_.graph(), search, clause), search.region, sifts}];
  if (index == nullptr) {
    index = std::make_unique<RootIndex>(facts_, search, clause, sifts);
    roots_sifted_ += index->size();
  }
  return *index;
}

}  // namespace graft
