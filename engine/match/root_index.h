// Finds the further roots of a rule with `also`, among the users of a value that is bound.
//
// Where that value has many users, they are indexed by what ties them to the rest of a match: a
// name that both patterns bind, or an equality such as `where q == p - 1`. Each root has a key, a
// hash of its sides of those ties, so a search meets only the roots whose key it can work out. With
// an `or` of equalities it has a key for each. Its side of an inequality such as `where q > p` is a
// measure, by which those of one key are ranked.
#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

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
  using Keys = absl::InlinedVector<Key, 2>;
  // A root may complete a search if it has one of the keys, and its measures are within the bounds.
  struct Wanted {
    Keys keys;
    std::vector<RootList::Bound> bounds;
  };
  Wanted WantedBy(const SearchState& search) const;
  // Returns the first live root that may be wanted and comes after `last`, if that is given.
  // Returns none if there is no such root.
  ValueId Next(const Wanted& wanted, ValueId last);

  // Returns how many values were looked at.
  int64_t size() const { return size_; }

 private:
  static constexpr Key kAny = 0;  // It cannot be told, so it goes with all others.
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

  class TieReader;

  void FindTies(const SearchState& search, size_t clause, bool binds_anchor);
  Datum SideOf(const Tie& tie, const SearchState& search, Frame& frame, Side side) const;
  Keys KeysOf(const SearchState& search, Frame& frame, Side side) const;
  void Enter(ValueId root, const Keys& keys, std::span<const double> measures);

  Facts& facts_;
  std::vector<int> shared_slots_;
  std::vector<Tie> equalities_;
  std::vector<Tie> alternatives_;  // Equalities of which one must hold, if there are any.
  std::vector<Inequality> inequalities_;
  std::vector<Excerpt> filters_;  // The conditions that read only the further root's names.
  absl::flat_hash_map<Key, RootList> by_key_;
  RootList all_;
  int64_t size_ = 0;
};

}  // namespace graft
