// Copies nodes, with their subgraphs, within a graph or into another of the same catalog.
#pragma once

#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/ir/file_hooks.h"
#include "engine/ir/graph.h"

namespace graft {

// Resolutions say what to copy in place of some nodes.
using Resolutions = absl::flat_hash_map<NodeId, ResolvedNode>;

// Copies keep their names. A value that has no copy stands for itself, so between two graphs each
// must have one before it is used.
class Copier {
 public:
  // Without `with_types`, only quantized values keep their declared types.
  Copier(const Graph& from, Graph& to, bool with_types, const Resolutions* resolutions = nullptr)
      : from_(from), to_(to), with_types_(with_types), resolutions_(resolutions) {}

  void Map(ValueId original, ValueId copy) { copies_[original] = copy; }
  ValueId CopyOf(ValueId original) const;

  ValueId CopyConstant(ValueId constant, RegionId to);
  NodeId CopyNode(NodeId node, RegionId to) { return CopyNode(node, ContentOf(node), to); }
  // Copies the constants and nodes of a region. Returns the copies of its outputs. Without a
  // `level`, each node has that of its original.
  std::vector<ValueId> CopyContent(RegionId from, RegionId to, std::optional<uint32_t> level);
  // Copies a whole region. Without a `parent`, the copy is a function.
  RegionId CopyRegion(RegionId from, RegionId parent);

 private:
  ResolvedNode ContentOf(NodeId node) const;
  NodeId CopyNode(NodeId node, ResolvedNode content, RegionId to);
  template <typename Id>
  void CopyName(Id original, Id copy);
  void Describe(ValueId original, ValueId copy);
  bool within_one_graph() const { return &from_ == &to_; }

  const Graph& from_;
  Graph& to_;
  bool with_types_;
  const Resolutions* resolutions_;
  absl::flat_hash_map<ValueId, ValueId> copies_;
};

}  // namespace graft
