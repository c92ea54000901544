// The account of what a run adds to the constants that a model's file stores.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/base/status.h"
#include "engine/ir/graph.h"
#include "engine/program/program.h"

namespace graft {

// Constants that share storage when the run begins count once, until the last of them is erased.
// Each new one counts in full, except that equal small ones of a region count once: a plan that
// limits growth ends by merging them.
class GrowthAccount {
 public:
  // A file may grow by this, and by one part in so many of its constants.
  static constexpr int64_t kBaseBytes = 256 << 10;
  static constexpr int64_t kPartsPerShare = 16;

  // What other transforms than the `limited` ones add raises the limit by as much.
  GrowthAccount(const Graph& graph, std::span<const Transform* const> limited);

  // Enters the rewrite that has been made since `start`, and that erased these nodes. Fails if it
  // takes the file over the limit; the caller then rolls it back and calls Withdraw.
  absl::Status Enter(const Transform& transform, const Graph::Mark& start,
                     std::span<const NodeId> erased);
  void Withdraw();

  // Notes that a rewrite may erase constants that are no operands of the nodes it is entered with.
  void Doubt() { in_doubt_ = true; }
  // Looks at every value again, as is needed after rewrites were taken back.
  void Recount();
  // Raises the limit, or lowers it again.
  void Allow(int64_t bytes) { limit_ += bytes; }

 private:
  // Bytes that the file holds once, for any number of constants.
  struct Store {
    int64_t bytes = 0;
    int64_t holders = 0;
  };
  struct Holding {
    uint32_t store = UINT32_MAX;
    bool counted = false;
  };

  void ShareOutOriginals();
  uint32_t AddStore(int64_t bytes);
  uint32_t StoreOfNew(ValueId constant);
  void Update(ValueId value);
  void TouchOperands(NodeId node);
  int64_t Size() const;

  const Graph& graph_;
  absl::flat_hash_set<const Transform*> limited_;
  uint32_t first_new_value_;
  std::vector<Store> stores_;
  std::vector<Holding> holdings_;                            // By value.
  absl::flat_hash_map<std::string, uint32_t> small_stores_;  // By region, type and content.

  int64_t bytes_ = 0;  // The total of the stores that have a holder.
  int64_t held_stores_ = 0;
  int64_t stores_at_start_ = 0;
  int64_t nodes_at_start_;
  int64_t limit_ = 0;
  int64_t size_ = 0;  // The size after the last rewrite that was kept.

  bool in_doubt_ = false;         // Some erased constants may still be counted.
  bool recounted_ = false;        // Entering the last rewrite took a recount.
  std::vector<ValueId> touched_;  // The values that the last rewrite touched.
};

}  // namespace graft
