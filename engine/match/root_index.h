// Finds the further roots of a rule with `also`, among the users of a value that is bound.
//
// Where that value has many users, they are indexed by what ties them to the rest of a match: a
// name that both patterns bind, or an equality such as `where q == p - 1`. Each root has a key, a
// hash of its sides of those ties, so a search meets only the roots whose key it can work out.
// Its side of an inequality such as `where q > p` is a measure, by which those of one key are
// ranked.
#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/analysis/facts.h"
#include "engine/match/conditions.h"
#include "engine/match/root_list.h"

namespace graft {

// The value among whose users the further roots lie.
struct Anchor {
  ValueId value;
  bool by_node;   // The patterns are joined by its node.
  bool is_plain;  // Its name holds just the value.

  bool operator==(const Anchor&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Anchor& anchor) {
    return Hash::combine(std::move(hash), anchor.value, anchor.by_node, anchor.is_plain);
  }
};

// In all that follows, `clause` is the index of the `also` among the rule's clauses.
Anchor AnchorOf(const Graph& graph, const SearchState& search, size_t clause);

// Adds the values that may be further roots to `found`, in rising order, following at most
// `max_uses` of each value. Returns whether that was all.
bool FindFurtherRoots(const Graph& graph, const SearchState& search, size_t clause, size_t max_uses,
                      std::vector<ValueId>& found);

class RootIndex {
 public:
  // Unless it `sifts`, it holds all that FindFurtherRoots finds, whatever the key.
  RootIndex(Facts& facts, const SearchState& search, size_t clause, bool sifts);

  using Key = uint32_t;
  // Returns the key of the roots that may complete the search.
  Key KeyWanted(const SearchState& search) const { return KeyOf(search, search.frame, kEarlier); }
  using Bounds = std::vector<RootList::Bound>;
  // Returns what the search asks of their measures.
  Bounds BoundsWanted(const SearchState& search) const;
  // Returns the first live root that may have the key and be within the bounds, and that comes
  // after `last`, if that is given. Returns none if there is no such root.
  ValueId Next(Key key, const Bounds& bounds, ValueId last);

  // Returns how many values were looked at.
  int64_t size() const { return size_; }

 private:
  static constexpr Key kAny = 0;      // It cannot be told, so it goes with all others.
  static constexpr Key kNothing = 1;  // It goes with no other.
  enum Side : uint8_t { kEarlier, kFurther };

  // A comparison of two sums, each of which reads the names of just one side.
  struct Tie {
    struct Term {
      Excerpt excerpt;
      bool negated;
    };
    std::vector<Term> sides[2];
    bool is_of_values = false;  // It compares values of the graph.

    bool has_sums() const { return sides[kEarlier].size() + sides[kFurther].size() > 2; }
  };
  struct Inequality {
    Tie tie;
    bool is_upper;  // The earlier side is above the further one.
    bool is_strict;
  };

  void FindTies(const SearchState& search, size_t clause, bool binds_anchor);
  Datum SideOf(const Tie& tie, const SearchState& search, Frame& frame, Side side) const;
  Key KeyOf(const SearchState& search, Frame& frame, Side side) const;
  void Enter(ValueId root, Key key, std::span<const double> measures);

  Facts& facts_;
  std::vector<int> shared_slots_;
  std::vector<Tie> equalities_;
  std::vector<Inequality> inequalities_;
  std::vector<Excerpt> filters_;  // The conditions that read only the further root's names.
  absl::flat_hash_map<Key, RootList> by_key_;
  RootList all_;
  int64_t size_ = 0;
};

}  // namespace graft
