// Brings rules and nodes into the processor's cache before they are looked at.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/graph.h"
#include "engine/program.h"

namespace graft {

// A large rule set does not fit in the cache, and the binder follows one pointer after another, so
// it would wait for each part of a rule in turn. Asked for together, they arrive together.
class RulePrefetcher {
 public:
  explicit RulePrefetcher(size_t rules) : extents_(rules) {}

  // `index` tells the rule from the others. Its parts are found on the first call.
  void Fetch(uint32_t index, const Knob& knob);

 private:
  struct Extent {
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  void Add(const void* start, size_t bytes);
  template <typename T>
  void Add(const std::vector<T>& items) {
    Add(static_cast<const void*>(items.data()), items.size() * sizeof(T));
  }
  void Add(const Pattern& pattern);
  void Add(const Expr& expr);

  std::vector<Extent> extents_;  // In `lines_`.
  std::vector<const char*> lines_;
};

// For a sweep that has come to node `index`. Each stage reads what the one before it asked for.
inline void PrefetchAhead(const Graph& graph, uint32_t index) {
  constexpr uint32_t kStage = 4;
  if (index + 3 * kStage >= graph.node_limit()) return;
  __builtin_prefetch(&graph.node(NodeId(index + 3 * kStage)));
  const NodeId far(index + 2 * kStage);
  if (graph.node(far).num_operands > 0) __builtin_prefetch(&graph.use(graph.operand_use(far, 0)));
  __builtin_prefetch(graph.params(far).data());
  for (uint32_t i = 0; i < std::min(graph.node(NodeId(index + kStage)).num_operands, 3U); ++i) {
    if (const ValueId operand = graph.operand(NodeId(index + kStage), i))
      __builtin_prefetch(&graph.value(operand));
  }
}

}  // namespace graft
