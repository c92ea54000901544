// What one long search finds out for the next, so that the searches at all nodes together stay
// linear. Like the automaton, a sieve may let too much through, never too little.
#pragma once

#include <memory>
#include <tuple>

#include <absl/container/flat_hash_map.h>

#include "engine/match/chain_sieve.h"
#include "engine/match/root_index.h"

namespace graft {

class Sieves {
 public:
  explicit Sieves(Facts& facts) : chains(facts), facts_(facts) { NoteUnchanged(); }

  // Forgets all if the graph has changed since NoteUnchanged. If it is `thrifty`, it does so only
  // while the values that it has sifted are not many more than the graph has; then it goes stale.
  void CatchUp(bool thrifty);
  // Notes that the graph is again as it was at the last CatchUp.
  void NoteUnchanged() { revision_ = facts_.graph().revision(); }
  // Returns whether it has kept what it knew of an earlier graph.
  bool is_stale() const { return is_stale_; }

  // Returns the further roots for the `also` that is clause `clause`: all of them, or only those
  // that may match, if it `sifts`.
  RootIndex& RootsFor(const SearchState& search, size_t clause, bool sifts);

  ChainSieve chains;

 private:
  Facts& facts_;
  uint64_t revision_ = 0;
  bool is_stale_ = false;
  int64_t roots_sifted_ = 0;
  using RootKey = std::tuple<const Pattern*, Anchor, RegionId, bool>;
  absl::flat_hash_map<RootKey, std::unique_ptr<RootIndex>> roots_;
};

}  // namespace graft
