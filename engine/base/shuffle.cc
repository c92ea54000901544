#include "engine/base/shuffle.h"

#include <random>

namespace graft {

// The standard fixes the output of the generator, but not what std::shuffle does with it.
std::vector<NodeId> ShuffledNodes(uint32_t limit, uint64_t seed) {
  std::mt19937_64 bits(seed);
  std::vector<NodeId> nodes;
  for (uint32_t i = 0; i < limit; ++i) {
    nodes.emplace_back(i);
    std::swap(nodes.back(), nodes[bits() % nodes.size()]);
  }
  return nodes;
}

}  // namespace graft
