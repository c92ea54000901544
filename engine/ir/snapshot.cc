#include "engine/ir/snapshot.h"

#include <algorithm>

#include <absl/hash/hash.h>

#include "engine/ir/order.h"
#include "engine/ir/regions.h"

namespace graft {
namespace {

// Two things have the same class exactly if they are equal. Hashes only find the candidates.
using Class = int64_t;
using Key = std::vector<Class>;

enum Tag : uint8_t { kNoValue, kDatum, kInput, kOutput, kQuantized, kNode, kResults, kRegion };

// Weights are many and large, so only their start is hashed.
struct DatumHash {
  size_t operator()(const Datum& datum) const {
    constexpr size_t kBytesHashed = 1024;
    return datum.Is(Datum::Kind::kTensor)
               ? absl::HashOf(datum.tensor().shape(),
                              datum.tensor().bytes().substr(0, kBytesHashed))
               : absl::HashOf(datum.Hash());
  }
};

class Classes {
 public:
  Class Of(Key key) { return keys_.try_emplace(std::move(key), keys_.size()).first->second; }
  Class OfDatum(const Datum& datum) {
    return Of({kDatum, data_.try_emplace(datum, data_.size()).first->second});
  }
  Class NumberOf(const OpDef& op) { return ops_.try_emplace(&op, ops_.size()).first->second; }

 private:
  absl::flat_hash_map<Key, Class> keys_;
  absl::flat_hash_map<Datum, Class, DatumHash> data_;
  absl::flat_hash_map<const OpDef*, Class> ops_;
};

}  // namespace

class Snapshot::Classifier {
 public:
  Classifier(const Snapshot& snapshot, Classes& classes)
      : snapshot_(snapshot),
        graph_(snapshot.graph_),
        classes_(classes),
        values_(snapshot.declared_types_.size(), kUnset) {}

  Class OfRegion(RegionId region, int depth) {
    Key key = {kRegion, std::ssize(graph_.region(region).inputs)};
    for (const ValueId input : graph_.region(region).inputs) {
      key.push_back(values_[input.index] =
                        classes_.Of({kInput, depth, std::ssize(key),
                                     snapshot_.declared_types_[input.index].index}));
    }
    const auto first_node = std::ssize(key);
    for (const NodeId node : snapshot_.nodes_[region.index]) key.push_back(OfNode(node, depth));
    std::sort(key.begin() + first_node, key.end());
    key.push_back(OfNode(graph_.region(region).exit, depth));
    return classes_.Of(std::move(key));
  }

 private:
  static constexpr Class kUnset = -1;

  Class WithQuantization(Class plain, ValueId value) {
    const auto& quantization = graph_.type(snapshot_.declared_types_[value.index]).quantization;
    if (!quantization) return plain;
    return classes_.Of({kQuantized, plain, graph_.Intern({.quantization = quantization}).index});
  }

  Class OfValue(ValueId value) {
    if (!value) return classes_.Of({kNoValue});
    Class& known = values_[value.index];
    if (const Tensor* constant = graph_.constant(value); constant != nullptr && known == kUnset)
      known = WithQuantization(classes_.OfDatum(Datum::Of(*constant)), value);
    return known;
  }

  Class OfNode(NodeId id, int depth) {
    const Node& node = graph_.node(id);
    Key key = {kNode, classes_.NumberOf(*node.op), node.num_outputs};
    for (const Datum& param : graph_.params(id)) {
      key.push_back(param.Is(Datum::Kind::kRegion) ? OfRegion(param.region(), depth + 1)
                                                   : classes_.OfDatum(param));
    }
    for (uint32_t i = 0; i < node.num_operands; ++i)
      key.push_back(OfValue(snapshot_.operands_[node.first_use + i]));
    if (node.op->commutative) std::sort(key.end() - node.num_operands, key.end());

    const Class plain = classes_.Of(std::move(key));
    Key with_outputs = {kResults, plain};
    for (uint32_t i = 0; i < node.num_outputs; ++i) {
      const ValueId output = graph_.output(id, i);
      const auto kind = static_cast<Class>(graph_.value(output).kind);
      with_outputs.push_back(values_[output.index] =
                                 WithQuantization(classes_.Of({kOutput, plain, i, kind}), output));
    }
    return classes_.Of(std::move(with_outputs));
  }

  const Snapshot& snapshot_;
  const Graph& graph_;
  Classes& classes_;
  std::vector<Class> values_;
};

Snapshot::Snapshot(const Graph& graph)
    : graph_(graph),
      node_count_(graph.node_count()),
      top_regions_(TopRegions(graph)),
      nodes_(graph.region_limit()) {
  for (const RegionId region : LiveRegions(graph)) {
    nodes_[region.index] = OrderedNodes(graph, region);
    constant_count_ += std::ranges::count_if(graph.region(region).constants,
                                             [&](ValueId id) { return !graph.value(id).erased; });
  }
  operands_.reserve(graph.use_limit());
  for (UseId use(0); use.index < graph.use_limit(); ++use.index)
    operands_.push_back(graph.use(use).value);
  declared_types_.reserve(graph.value_limit());
  for (ValueId value(0); value.index < graph.value_limit(); ++value.index)
    declared_types_.push_back(graph.value(value).declared_type);
}

bool Snapshot::StillHolds() const {
  if (graph_.node_count() != node_count_) return false;
  const Snapshot now(graph_);
  if (now.constant_count_ < constant_count_ || now.top_regions_ != top_regions_) return false;
  Classes classes;
  Classifier before(*this, classes);
  Classifier after(now, classes);
  return std::ranges::all_of(top_regions_, [&](RegionId region) {
    return before.OfRegion(region, 0) == after.OfRegion(region, 0);
  });
}

}  // namespace graft
