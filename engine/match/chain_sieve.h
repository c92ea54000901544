// Tells where a chain such as `Op+(x)` can end, without walking it again from each of its nodes.
//
// A chain can end at a value that its bottom pattern matches, if no condition on the bottom's names
// is false there. Whether there is such a value at or below a link does not depend on the links
// above, so it is worked out once for each link. A chain also stops where its links so far rule out
// every longer one.
#pragma once

#include <memory>

#include <absl/container/flat_hash_map.h>

#include "engine/analysis/facts.h"
#include "engine/match/conditions.h"

namespace graft {

struct Matched;

class ChainSieve {
 public:
  explicit ChainSieve(Facts& facts);
  ~ChainSieve();

  // Each of these three returns false only if the search fails wherever `chain` ends.
  // This one looks at what lies below `value`, at which the chain goes on.
  bool MayEnd(const SearchState& search, const Pattern& chain, ValueId value);
  // This one looks at the uses of the nodes that the chain has last matched.
  bool MayBeSpelledOut(const SearchState& search, const Pattern& chain,
                       std::span<const Matched> last);
  // This one looks at the chain's lists, which the frame holds as they are after so many `links`.
  bool MayGrow(const SearchState& search, const Pattern& chain, int64_t links);

  // Forgets what it knows of the graph.
  void Forget();
  // Returns how many values it has ever looked at.
  int64_t sifted() const { return sifted_; }

 private:
  struct Chain;
  struct Memo;

  Chain& ChainOf(const SearchState& search, const Pattern& chain);
  Memo* MemoFor(const SearchState& search, Chain& chain);
  bool Walk(const SearchState& search, const Chain& chain, Memo& memo, ValueId value);

  Facts& facts_;
  absl::flat_hash_map<const Pattern*, std::unique_ptr<Chain>> chains_;
  int64_t sifted_ = 0;
};

}  // namespace graft
