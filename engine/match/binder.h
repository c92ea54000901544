// The exact matcher. It searches completely, conditions included: when a `where` fails or a
// rewrite is refused, it goes on to the other operand orders, alternatives and chain lengths.
//
// The search walks straight down a pattern, and notes only what it must come back to: a goal for
// each further operand, and a choice for each other way. Those are on the heap, so chains and
// operand lists may have any length.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/analysis/facts.h"
#include "engine/eval/builder.h"
#include "engine/eval/pattern_tester.h"
#include "engine/match/probe.h"
#include "engine/program/program.h"

namespace graft {

class Sieves;

// One place in a pattern at which a node's output was matched.
struct Matched {
  ValueId value;
  NodeId node;
  UseId use;  // The use through which the pattern reached the value. A root has none.
  bool shared = false;
  // If the rule does not see a root's fused activation, this is the same node without it.
  NodeId bare;
  const Pattern* pattern = nullptr;  // The call or the group, if one matched it.

  bool is_root() const { return !use; }
};

class Binder {
 public:
  // The frame takes the bindings. Without a builder, no `let` can build a node.
  Binder(Facts& facts, Frame& frame, Builder* builder = nullptr);
  ~Binder();

  // Calls `accept` on each match of `rule` at `root`, until it returns true, and tells whether it
  // did. `version` is what opset() gives. Runs inside a transaction of the caller's: what was built
  // for a match that is not accepted is rolled back.
  bool Search(const Rule& rule, NodeId root, int version, absl::FunctionRef<bool()> accept);
  // Is like Search, but matches only the operands of the rule's pattern, against those of `root`
  // from `position` on. It keeps what the frame holds, and matched() lacks the root.
  bool SearchWindow(const Rule& rule, NodeId root, uint32_t position, int version,
                    absl::FunctionRef<bool()> accept);
  // Returns the matched nodes, the first root first. Valid during `accept`.
  const std::vector<Matched>& matched() const { return matched_; }

  // Returns whether `value` matches, whatever other uses there are, and in a way that `accept`
  // returns true for. Returns nothing if a missing fact decides. Leaves the frame as it was.
  std::optional<bool> Test(
      const Pattern& pattern, ValueId value,
      absl::FunctionRef<bool()> accept = [] { return true; });

  // Makes a debugger hear of each failure in a Search.
  void set_probe(Probe* probe) { probe_ = probe; }
  size_t open_choices() const { return choices_.size(); }

  // A long search is cut short by what earlier ones have found out; see sieves.h.
  enum class Sifting : uint8_t {
    kNone,
    kExact,  // What was found out is forgotten whenever the graph changes.
    // Once that has cost too much, it is kept. A search may then miss a match, until Refresh.
    kThrifty,
  };
  void set_sifting(Sifting sifting) { sifting_ = sifting; }
  // Forgets what was found out. Returns whether a search since the last call may have missed a
  // match.
  bool Refresh();

 private:
  // A pattern, with the value that it is to match and the use that leads there.
  struct Site {
    const Pattern* pattern = nullptr;
    ValueId value;
    UseId use;
  };
  struct Goal {
    enum Step : uint8_t {
      kRoot,      // The first root matches an output of `node`.
      kValue,     // The site matches.
      kName,      // Binds the node of the value, which the pattern names.
      kOperands,  // The pattern's operands from `i` on match the operands of `node` from `j` on.
      kRepeat,    // Operands `j` up to `i` of `node` each match the item of the pattern.
      kChain,     // The pattern, which has `i` links so far, goes on at the value.
      kGather,    // A round of the repetition has ended.
      kGroup,     // The pattern's operands in the bit set `i` match the tree at the value.
      kClause,    // The rule's clauses from `i` on hold.
      kNear,      // The `also` that is clause `i` matches one of the candidates from `j` on.
      kDistant,   // It matches a root of the index after the value, and none of those.
    } step;
    int next = -1;
    Site site;
    NodeId node;
    uint32_t i = 0;
    uint32_t j = 0;
    uint32_t k = 0;  // For a repetition, where its entries begin in `log_`.
  };
  // The point to return to in order to try way number `way` of meeting a goal.
  struct Choice {
    Goal goal;
    uint32_t way;
    uint32_t goals, trail, matched, spelled, log, candidates;
    Graph::Mark mark;
  };

  // The search itself: binder.cc.
  void Begin();
  bool Solve(bool met, absl::FunctionRef<bool()> accept);
  bool Meet(const Goal& goal, uint32_t way);
  void Push(Goal goal) {
    goal.next = std::exchange(agenda_, static_cast<int>(goals_.size()));
    goals_.push_back(goal);
  }
  Site OperandSite(const Pattern* pattern, NodeId node, uint32_t position) const {
    const ValueId value = graph_.operand(node, position);
    return {pattern, value, value ? graph_.operand_use(node, position) : UseId()};
  }
  // It must be called before meeting the goal changes anything.
  void OfferWay(const Goal& goal, uint32_t way);
  void Restore(const Choice& choice);
  void Unwind(size_t trail);
  void Reassign(int slot, std::optional<Datum> datum);
  template <typename D>
  bool Unify(int slot, D&& datum) {
    if (frame_[slot]) return UnifyBound(slot, datum);
    frame_[slot].emplace(std::forward<D>(datum));
    trail_.push_back(slot);
    return true;
  }
  bool UnifyBound(int slot, const Datum& datum);
  bool Agree(const Datum& held, const Datum& datum);
  bool Holds(std::optional<bool> fact) {
    in_doubt_ |= !fact.has_value();
    return fact.value_or(false);
  }
  // Returns what a step that fails should: false, unless a probe overlooks that.
  bool Missed(Mismatch::Kind kind, Site site, int index = -1) {
    return probe_ != nullptr && Tell(kind, site, index);
  }
  [[gnu::cold]] bool Tell(Mismatch::Kind kind, Site site, int index);
  [[gnu::cold]] void Tell(Mismatch::Kind kind, const Matched& match, ValueId value, UseId use);
  // Returns whether the search may pass over ways that plainly fail. A probe is to hear of them,
  // and a Test is to know whether a missing fact came first.
  bool may_skip() const { return probe_ == nullptr && rule_ != nullptr; }
  bool sifts() const { return may_skip() && sifting_ != Sifting::kNone; }
  Sieves& sieves();

  // Patterns of one value: binder_patterns.cc.
  bool MeetValue(Site site, uint32_t way = 0);
  bool MeetLeaf(Site site);
  bool MeetSpecialLeaf(Site site);
  bool MeetLiteral(Site site, const LiteralPattern& literal);
  bool MeetOutput(Site site, const OutputPattern& output);
  bool MeetEither(Site site, const EitherPattern& either, uint32_t way);
  bool MeetName(Site site);
  bool MeetCall(Site site, const CallPattern& call);
  bool MeetOperands(const Pattern& pattern, NodeId node, uint32_t way);
  const OpPattern* OpPatternAt(const NodePattern& pattern, ValueId value) const {
    if (!value) return nullptr;
    const Value& result = graph_.value(value);
    if (!result.producer || result.region != region_) return nullptr;
    const Node& node = graph_.node(result.producer);
    if (value.index - node.first_output != pattern.output) return nullptr;
    if (pattern.ops.size() != 1) return pattern.Find(*node.op);
    return pattern.ops[0].op == node.op ? pattern.ops.data() : nullptr;
  }
  bool MayFit(const Pattern& pattern, ValueId value) const;
  bool MeetNode(Site site, const NodePattern& pattern, const OpPattern& form);
  bool MeetUnmentioned(Site site, const OpPattern& form, bool& hides_activation);
  bool Bind(Site site, int slot, Datum datum) {
    return Unify(slot, std::move(datum)) || Missed(Mismatch::Kind::kDiffers, site, slot);
  }
  struct ArgSite;
  bool MatchArg(const Pattern& pattern, const Datum& datum, ArgSite site);
  bool MatchLiteralArg(const LiteralPattern& literal, const Datum& datum, ArgSite site);

  // Lists of operands, chains and groups: binder_repetitions.cc.
  bool MeetOperandList(const Goal& goal, const CallPattern& call, uint32_t way);
  bool MeetRepeat(const Goal& goal);
  bool MeetChain(const Goal& goal, uint32_t way);
  bool MeetGroup(const Goal& goal, uint32_t way);
  void Gather(const Pattern& pattern);
  bool BindLists(const Goal& goal, bool reversed);

  // The first root, conditions and uses: binder_clauses.cc.
  bool MeetFirstRoot(NodeId node, uint32_t output);
  bool MeetRoot(const Pattern& pattern, ValueId value);
  bool MeetClauses(uint32_t first);
  using SlotValues = std::vector<std::pair<int, Datum>>;
  SlotValues BindingsSoFar() const;
  bool HaveFailedBefore(const SlotValues& bindings) const;
  bool UsesAreSpelledOut();
  bool TouchesQuantized();

  // Further roots: binder_roots.cc.
  bool MeetAlso(uint32_t clause);
  bool MeetNear(const Goal& goal, uint32_t way);
  bool MeetDistant(const Goal& goal, uint32_t way);
  bool MeetFurtherRoot(uint32_t clause, ValueId value);

  Facts& facts_;
  Graph& graph_;
  Frame& frame_;
  Builder* builder_;
  Probe* probe_ = nullptr;

  const Rule* rule_ = nullptr;  // Null in a Test.
  int version_ = 0;
  RegionId region_;
  uint32_t first_new_node_ = 0;
  int slots_in_use_ = INT_MAX;  // The frame is empty from this slot on.
  bool in_doubt_ = false;       // A step failed for want of a fact.

  int agenda_ = -1;  // The first of the remaining goals, which Goal::next links.
  std::vector<Goal> goals_;
  std::vector<Choice> choices_;
  // The slots that were assigned. One that held something is here as ~slot, and that something is
  // in `displaced_`.
  std::vector<int> trail_;
  std::vector<Datum> displaced_;
  std::vector<Matched> matched_;
  std::vector<UseId> spelled_;  // The uses that a name spells out, beside those in `matched_`.
  std::vector<std::pair<const Pattern*, Datum>> log_;  // What each round of a repetition bound.
  std::vector<ValueId> candidates_;                    // The values that may be further roots.
  std::vector<UseId> sorted_uses_;

  // A pattern may match at each place of a long list, binding its names alike, and a clause may
  // read the whole list. So the search remembers the last few bindings for which a clause failed.
  bool in_long_list_ = false;
  std::vector<SlotValues> failed_bindings_;

  Sifting sifting_ = Sifting::kExact;
  std::unique_ptr<Sieves> sieves_;  // Null until a search is long.
};

// Returns the tester that calls Binder::Test, for Catalog::SetLanguage. It has no state.
const PatternTester& BinderAsTester();

}  // namespace graft
