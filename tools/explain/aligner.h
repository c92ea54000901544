// Lays a pattern over a part of the graph that has other nodes here and there, to find how much of
// the whole pattern is there beyond the first wrong operator.
#pragma once

#include <deque>
#include <optional>
#include <tuple>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/ir/graph.h"
#include "engine/program/pattern.h"

namespace graft::explain {

// The least that a matched node adds to the fit of a pattern. Each fault takes away up to as much.
inline constexpr int kNodeFit = 4;

// Returns what it takes from the fit that the graph has another operator where `pattern` is.
int CostOfCut(const Pattern& pattern);

// One place at which the graph has other nodes than the pattern.
struct Edit {
  enum class Kind : uint8_t {
    kExtra,      // The graph has nodes between `use` and what `pattern` matches.
    kMissing,    // The graph lacks the node of `pattern`, and has what lies beneath it.
    kDifferent,  // A node of another operator stands in the place of `pattern`.
  };
  Kind kind;
  const Pattern* pattern;
  ValueId value;  // What the graph has at that place.
  UseId use;      // How that was reached. A root has none.
  // The uses through which the extra nodes lead on, the topmost first.
  absl::InlinedVector<UseId, 3> way;
  bool through_first_operand = true;  // Only then could the missing node be made optional.

  // Returns the extra or different nodes, the topmost first.
  absl::InlinedVector<NodeId, 3> StandIns(const Graph& graph) const;
  // Returns what the edit takes from the fit.
  int Cost(const Graph& graph) const;
};

struct Alignment {
  // The pattern, changed to allow for the edits. Some of its names may be gone.
  const Pattern* pattern = nullptr;
  int fit = 0;
  absl::InlinedVector<const Edit*, 3> edits;
  bool is_cut = false;  // Some operator of the pattern is not there, and no edit makes up for it.

  bool is_exact() const { return edits.empty() && !is_cut; }
};

// Returns whether a part of a changed pattern is one that matches an extra or a different node.
inline bool IsStandIn(const Pattern& pattern) { return pattern.span.file == nullptr; }

// It looks only at operators, and leaves parameters, constants and names to the binder. Its work at
// one root is bounded, whatever the graph's size.
class Aligner {
 public:
  explicit Aligner(const Graph& graph) : graph_(graph) {}

  // Returns the way in which `pattern` fits best at `root`, if that has an edit. With `other_root`
  // the root itself may be a different node. The result is valid until the next call.
  std::optional<Alignment> Align(const Pattern& pattern, NodeId root, bool other_root);
  // Returns what a matched node adds to the fit. An operator that is rare in the graph adds more,
  // since it is less likely to be there by chance.
  int FitOf(NodeId node);

 private:
  struct Site {
    ValueId value;
    UseId use;
    int edits_left;
    int edits_in_a_row;  // How many may still come before the next node that matches.
  };

  Alignment Best(const Pattern& pattern, Site site);
  Alignment PastExtraNodes(const Pattern& pattern, Site site, Edit& extra);
  Alignment Here(const Pattern& pattern, Site site);
  template <typename Form>
  Alignment Within(const Pattern& pattern, const Pattern* Form::* part, Site site);
  Alignment Call(const Pattern& pattern, Site site);
  Alignment Operands(const Pattern& pattern, NodeId node, int edits_left);
  Alignment Missing(const Pattern& pattern, Site site);
  Alignment Different(const Pattern& pattern, Site site);
  Alignment Chain(const Pattern& pattern, Site site);
  Alignment Group(const Pattern& pattern, Site site);

  NodeId NodeAt(ValueId value) const;
  bool Allows(const NodePattern& pattern, ValueId value) const;
  Site Below(NodeId node, uint32_t position, int edits_left, int edits_in_a_row) const;
  Pattern& StandIn(ValueId value);
  Alignment With(Edit edit, Alignment rest);

  const Graph& graph_;
  absl::flat_hash_map<const OpDef*, int> rarities_;  // It is filled when first needed.
  RegionId region_;
  int steps_left_ = 0;
  std::deque<Pattern> patterns_;
  std::deque<Edit> edits_;
  absl::flat_hash_map<std::tuple<const Pattern*, NodeId, int>, Alignment> operands_;
};

}  // namespace graft::explain
