#include <absl/hash/hash.h>

#include "engine/order.h"
#include "engine/regions.h"
#include "engine/structure.h"

namespace graft {
namespace {

constexpr size_t kBytesRead = 4096;

template <typename... Parts>
uint64_t HashOf(const Parts&... parts) {
  return absl::Hash<std::tuple<const Parts&...>>()(std::tie(parts...));
}

class Hasher {
 public:
  explicit Hasher(const Graph& graph) : graph_(graph), values_(graph.value_limit()) {}

  // A sum over the nodes, so that their order does not count but their number does.
  uint64_t OfRegion(RegionId region) {
    for (const ValueId input : graph_.region(region).inputs) {
      values_[input.index] = HashOf(input.index, graph_.value(input).declared_type);
    }
    uint64_t sum = 0;
    for (const NodeId node : OrderedNodes(graph_, region)) sum += OfNode(node);
    return HashOf(sum, OfNode(graph_.region(region).exit));
  }

 private:
  uint64_t OfValue(ValueId value) const {
    const Tensor* constant = value ? graph_.constant(value) : nullptr;
    if (constant == nullptr) return value ? values_[value.index] : 0;
    return HashOf(constant->dtype(), constant->shape(), constant->bytes().substr(0, kBytesRead));
  }

  uint64_t OfNode(NodeId node) {
    uint64_t hash = HashOf(&graph_.op(node));
    for (const Datum& param : graph_.params(node)) {
      hash = HashOf(hash, param.Is(Datum::Kind::kRegion) ? OfRegion(param.region()) : param.Hash());
    }
    uint64_t operands = 0;
    for (uint32_t i = 0; i < graph_.node(node).num_operands; ++i) {
      operands += HashOf(graph_.op(node).commutative ? 0 : i, OfValue(graph_.operand(node, i)));
    }
    hash = HashOf(hash, operands);
    for (uint32_t i = 0; i < graph_.node(node).num_outputs; ++i)
      values_[graph_.output(node, i).index] = HashOf(hash, i);
    return hash;
  }

  const Graph& graph_;
  std::vector<uint64_t> values_;
};

}  // namespace

uint64_t Fingerprint(const Graph& graph) {
  Hasher hasher(graph);
  uint64_t hash = 0;
  for (const RegionId region : TopRegions(graph)) hash = HashOf(hash, hasher.OfRegion(region));
  return hash;
}

}  // namespace graft
