// The exact matcher. It searches completely, conditions included: when a `where` fails or a
// rewrite is refused, it goes on to the other operand orders, alternatives and chain lengths.
//
// The search keeps its goals and choices on the heap, so chains and operand lists may have any
// length.
#pragma once

#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "engine/analysis/facts.h"
#include "engine/eval/builder.h"
#include "engine/eval/pattern_tester.h"
#include "engine/match/probe.h"
#include "engine/program/program.h"

namespace graft {

// One place in a pattern at which a node's output was matched.
struct Matched {
  ValueId value;
  NodeId node;
  UseId use;  // The use through which the pattern reached the value. A root has none.
  bool shared = false;
  // If the rule does not see a root's fused activation, this is the same node without it.
  NodeId bare;

  bool is_root() const { return !use; }
};

class Binder {
 public:
  // The frame takes the bindings. Without a builder, no `let` can build a node.
  Binder(Facts& facts, Frame& frame, Builder* builder = nullptr)
      : facts_(facts), graph_(facts.graph()), frame_(frame), builder_(builder) {}

  // Calls `accept` on each match of `rule` at `root`, until it returns true, and tells whether it
  // did. `version` is what opset() gives. Runs inside a transaction of the caller's: what was built
  // for a match that is not accepted is rolled back.
  bool Search(const Rule& rule, NodeId root, int version, absl::FunctionRef<bool()> accept);
  // Returns the matched nodes, the first root first. Valid during `accept`.
  const std::vector<Matched>& matched() const { return matched_; }

  // Returns whether `value` matches, whatever other uses there are, or nothing if a missing fact
  // decides. Leaves the frame as it was.
  std::optional<bool> Test(const Pattern& pattern, ValueId value);

  // Makes a debugger hear of each failure in a Search.
  void set_probe(Probe* probe) { probe_ = probe; }
  size_t open_choices() const { return choices_.size(); }

 private:
  struct Goal {
    enum Step : uint8_t {
      kRoot,      // The first root.
      kValue,     // `pattern` matches `value`, reached through `use`.
      kName,      // Binds the node of `value`, which `pattern` names.
      kOperands,  // The operands of `pattern` from `i` on match the operands of `node` from `j` on.
      kRepeat,    // Operands `j` up to `i` of `node` each match the item of `pattern`.
      kChain,     // `pattern`, which has `i` links so far, goes on at `value`.
      kGather,    // A round of the repetition `pattern` has ended.
      kGroup,     // The operands of `pattern` in the bit set `i` match the tree at `value`.
      kClause,    // The rule's clauses from `i` on hold.
    } step;
    const Pattern* pattern = nullptr;
    ValueId value;
    UseId use;
    NodeId node;
    uint32_t i = 0;
    uint32_t j = 0;
    uint32_t log_start = 0;  // Where this repetition's entries begin in `log_`.
    int next = -1;
  };
  // The point to return to in order to try way number `way` of meeting a goal.
  struct Choice {
    int goal;
    uint32_t way;
    size_t goals, trail, matched, spelled, log, candidates;
    Graph::Mark mark;
  };

  // The search itself: binder.cc.
  bool Solve(const Goal& first, absl::FunctionRef<bool()> accept);
  bool Meet(const Goal& goal, uint32_t way);
  void Push(Goal goal);
  void PushOperand(const Pattern& pattern, NodeId node, uint32_t position);
  void OfferWay(uint32_t way);
  void Restore(const Choice& choice);
  void Assign(int slot, std::optional<Datum> datum);
  bool Unify(int slot, const Datum& datum);
  bool Agree(const Datum& held, const Datum& datum);
  bool Holds(std::optional<bool> fact);
  // Returns what a step that fails should: false, unless a probe overlooks that.
  bool Missed(Mismatch::Kind kind, const Goal& goal, int index = -1) {
    return probe_ != nullptr && Tell(kind, goal, index);
  }
  [[gnu::cold]] bool Tell(Mismatch::Kind kind, const Goal& goal, int index);
  [[gnu::cold]] void Tell(Mismatch::Kind kind, const Matched& match, ValueId value, UseId use);

  // Patterns: binder_patterns.cc.
  bool MeetValue(const Goal& goal, uint32_t way);
  bool MeetLeaf(const Goal& goal);
  bool MeetLiteral(const Goal& goal, const LiteralPattern& literal);
  bool MeetOutput(const Goal& goal, const OutputPattern& output);
  bool MeetCall(const Goal& goal, const CallPattern& call);
  const OpPattern* OpPatternAt(const NodePattern& pattern, ValueId value) const;
  bool MeetNode(const Goal& goal, const NodePattern& pattern, const OpPattern& form);
  bool Bind(const Goal& goal, int slot, const Datum& datum) {
    return Unify(slot, datum) || Missed(Mismatch::Kind::kDiffers, goal, slot);
  }
  bool MeetName(const Goal& goal);
  bool MeetOperands(const Goal& goal, const CallPattern& call, uint32_t way);
  bool MeetOperandList(const Goal& goal, const CallPattern& call, uint32_t way);
  bool MeetRepeat(const Goal& goal);
  bool MeetChain(const Goal& goal, uint32_t way);
  bool MeetGroup(const Goal& goal, uint32_t way);
  void Gather(const Pattern& pattern);
  bool BindLists(const Goal& goal, bool reversed);
  struct ArgSite;
  bool MatchArg(const Pattern& pattern, const Datum& datum, const ArgSite& site);
  bool MatchLiteralArg(const LiteralPattern& literal, const Datum& datum, const ArgSite& site);

  // The first root, conditions and uses: binder_clauses.cc.
  bool MeetRoot(const Pattern& pattern, NodeId node, uint32_t output);
  bool MeetClause(const Goal& goal, uint32_t way);
  using SlotValues = std::vector<std::pair<int, Datum>>;
  SlotValues BindingsSoFar() const;
  bool HaveFailedBefore(const SlotValues& bindings) const;
  bool UsesAreSpelledOut();
  bool TouchesQuantized();

  // Further roots: binder_roots.cc.
  bool MeetAlso(const Goal& goal, uint32_t way);
  struct Anchor {
    ValueId value;
    bool by_node;  // The patterns are joined by its node.
  };
  Anchor AnchorOf(const AlsoClause& clause) const;
  bool FindFurtherRoots(const AlsoClause& clause, size_t max_uses,
                        std::vector<ValueId>& found) const;
  const std::vector<ValueId>& DistantRoots(const AlsoClause& clause);

  Facts& facts_;
  Graph& graph_;
  Frame& frame_;
  Builder* builder_;
  Probe* probe_ = nullptr;

  const Rule* rule_ = nullptr;  // Null in a Test.
  int version_ = 0;
  RegionId region_;
  uint32_t first_new_node_ = 0;
  bool in_doubt_ = false;  // A step failed for want of a fact.

  int current_ = -1;  // The goal being met.
  int agenda_ = -1;   // The first of the remaining goals, which Goal::next links.
  std::vector<Goal> goals_;
  std::vector<Choice> choices_;
  std::vector<std::pair<int, std::optional<Datum>>> trail_;  // Slots, with what they held.
  std::vector<Matched> matched_;
  std::vector<UseId> spelled_;
  std::vector<std::pair<const Pattern*, Datum>> log_;  // What each round of a repetition bound.
  std::vector<ValueId> candidates_;                    // The values that may be further roots.
  std::vector<UseId> sorted_uses_;

  // A pattern may match at each place of a long list, binding its names alike, and a clause may
  // read the whole list. So the search remembers the last few bindings for which a clause failed.
  bool in_long_list_ = false;
  std::vector<SlotValues> failed_bindings_;

  // What DistantRoots found at that revision of the graph.
  absl::flat_hash_map<std::tuple<const AlsoClause*, ValueId, bool, RegionId>, std::vector<ValueId>>
      distant_roots_;
  uint64_t distant_revision_ = 0;
};

// Returns the tester that calls Binder::Test, for Catalog::SetLanguage. It has no state.
const PatternTester& BinderAsTester();

}  // namespace graft
