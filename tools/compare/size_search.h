// Asking inference for sizes of a model's inputs with which it can run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/compare/input_sizes.h"

namespace graft {

// The calls of one search share a budget of inferred nodes, and leave the graph as it was.
class SizeSearch {
 public:
  // A list of symbols that change together.
  using Move = std::vector<std::string>;

  // `graph` must outlive this.
  SizeSearch(Graph& graph, RegionId entry);

  // Returns whether inference finds no node that fails with these sizes.
  bool Fits(const Sizes& sizes) { return Reach(sizes) == nodes_.size(); }
  // Climbs towards sizes with which the first node that fails comes later, until there is none.
  // Returns nothing if it does not get there.
  std::optional<Sizes> Repair(const Sizes& start, const std::vector<Move>& moves);

  // Returns whether a node slides a window, as a convolution or a pooling does.
  bool HasWindows() const;

  bool exhausted() const { return tries_ <= 0; }
  void RenewBudget();

 private:
  // Returns how many nodes come before the first that fails.
  size_t Reach(const Sizes& sizes);

  Graph& graph_;
  RegionId entry_;
  std::vector<NodeId> nodes_;
  int64_t tries_ = 0;
};

// Larger sizes are not added up, which keeps both the sums and the tensors small.
inline constexpr int64_t kMaxSummedSize = 1 << 12;

}  // namespace graft
