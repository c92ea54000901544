// Tells where a chain such as `Op+(x)` can end, without walking it again from each of its nodes.
//
// A chain can end at a value that its bottom pattern matches, if no condition on the bottom's names
// is false there. Whether there is such a value at or below a link does not depend on the links
// above, so it is worked out once for each link.
#pragma once

#include <memory>

#include <absl/container/flat_hash_map.h>

#include "engine/analysis/facts.h"
#include "engine/match/conditions.h"

namespace graft {

class ChainSieve {
 public:
  explicit ChainSieve(Facts& facts);
  ~ChainSieve();

  // Returns false only if the search fails for each way in which `chain` may go on at `value`.
  bool MayEnd(const SearchState& search, const Pattern& chain, ValueId value);

  // Forgets what it knows of the graph.
  void Forget();
  // Returns how many values it has ever looked at.
  int64_t sifted() const { return sifted_; }

 private:
  struct Chain;
  struct Memo;

  Memo* MemoFor(const SearchState& search, Chain& chain);
  bool Walk(const SearchState& search, const Chain& chain, Memo& memo, ValueId value);

  Facts& facts_;
  absl::flat_hash_map<const Pattern*, std::unique_ptr<Chain>> chains_;
  int64_t sifted_ = 0;
};

}  // namespace graft
