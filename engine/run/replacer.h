// Carries out a match's replacements, or refuses them.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/base/status.h"
#include "engine/eval/builder.h"
#include "engine/ir/file_hooks.h"
#include "engine/match/binder.h"
#include "engine/program/program.h"
#include "engine/run/observer.h"

namespace graft {

class FunctionPool;

class Replacer {
 public:
  Replacer(Facts& facts, Builder& builder);
  ~Replacer();

  // Begins a rule's attempt at one root, which may find several matches.
  void Start() {
    if (!protected_) FindProtectedNodes();
    if (!refusal_.ok()) refusal_ = absl::OkStatus();
    found_itself_ = false;
    pass_root_ = {};
    swaps_.clear();
    erased_.clear();
    start_ = graph_.Here();
  }

  // Carries out the rule's replacements, and returns whether the graph was rewritten. If not, it is
  // the caller who rolls it back.
  bool Replace(const Rule& rule, const std::vector<Matched>& matched, Frame& frame, int version);

  // Replaces, for a pass, each output of `node`, or erases it if there are no `values` and nothing
  // uses it.
  bool ReplaceNode(NodeId node, std::span<const ValueId> values);
  // Replaces, for a pass, results of nodes. The new nodes have whatever effects `root` had.
  bool ReplaceValues(NodeId root, std::vector<Swap> swaps);

  // Returns why a match since Start() was refused, if one was. A rewrite that would merely change
  // nothing, or that is unknown, is not counted.
  const absl::Status& refusal() const { return refusal_; }
  // Returns the nodes that the last rewrite erased.
  const std::vector<NodeId>& erased() const { return erased_; }
  // Returns the values that those nodes used, and that stay.
  const std::vector<ValueId>& loosened() const { return loosened_; }
  // Returns what the last rewrite replaced. An erased node's results are replaced by none.
  const std::vector<Swap>& swaps() const { return swaps_; }

  // Sets a debugger's probe, which then hears why each match is declined that is not refused.
  void set_probe(Probe* probe) { probe_ = probe; }

 private:
  enum class Likeness : uint8_t { kDifferent, kCommuted, kSame };

  // Deciding: replacer.cc.
  absl::Status Declined(const Mismatch& why) const;
  absl::Status TryReplace(const Rule& rule, const std::vector<Matched>& matched, Frame& frame,
                          int version);
  absl::Status Plan(const Replacement& replacement, const Matched& target, Frame& frame,
                    int version);
  absl::Status PlanResults(const Replacement& replacement, const Matched& target, Datum result);
  absl::StatusOr<Datum> PutActivationBack(NodeId root, const Datum& result);
  UseId UseOfOtherOutput(const std::vector<Matched>& matched) const;
  absl::Status FollowSwaps();
  absl::Status SettleQuantization(const std::vector<Matched>& matched);
  absl::Status CheckTypes();
  Likeness Compare(ValueId after, ValueId before);
  Likeness CompareNodes(NodeId a, NodeId b);
  bool ChangesNothing();

  // Making a match a function: replacer_wrap.cc.
  absl::Status Wrap(const Datum& arguments, const std::vector<Matched>& matched);

  // What the file could not bear: replacer_limits.cc.
  void FindProtectedNodes();
  absl::Status CheckProtectedNodes(const std::vector<Matched>& matched) const;
  absl::Status CheckVisible(ValueId value, NodeId user) const;
  bool CanBecomeOutput(const Swap& swap);

  // Changing the graph: replacer_edit.cc.
  absl::Status Edit(const std::vector<Matched>& matched);
  absl::StatusOr<ValueId> CarrierOfPort(const Swap& swap);
  void TakeOver(ValueId before, ValueId after);
  absl::Status RestoreLevels(const Swap& swap, UseId first_old_use);
  absl::Status RaiseLevels(const Swap& swap, UseId first_old_use);
  bool MayLoseEffects(NodeId node, const std::vector<Matched>& matched) const;
  void LoosenOperands(NodeId node);
  void LoosenCaptures(NodeId node);
  void EraseUnused(const std::vector<Matched>& matched);
  void HandOnNodeNames();

  Facts& facts_;
  Graph& graph_;
  Builder& builder_;
  Probe* probe_ = nullptr;
  std::optional<absl::flat_hash_map<NodeId, ProtectedNode>> protected_;  // Set by the first Start.
  std::unique_ptr<FunctionPool> functions_;                              // Made by the first Wrap.
  absl::Status refusal_;
  bool found_itself_ = false;  // A match of this attempt built just what it matched.
  int compare_depth_ = 0;
  Graph::Mark start_ = {};
  NodeId pass_root_;  // The root that ReplaceValues was given.
  std::vector<Swap> swaps_;
  // Roots whose fused activation became a node of its own, each with that node's operand.
  std::vector<Swap> activated_;
  // The last kernel's demand for which a node was added to the replacement, or OK.
  absl::Status mended_;
  std::vector<NodeId> kept_;  // Unused, like the nodes that they replace.
  std::vector<NodeId> erased_;
  std::vector<NodeId> stack_;
  std::vector<ValueId> loose_;
  std::vector<ValueId> loosened_;
};

}  // namespace graft
