// The search: goals, choices, and bindings that can be taken back.
#include "engine/match/binder.h"

#include "engine/ir/equality.h"

namespace graft {

bool Binder::Search(const Rule& rule, NodeId root, int version, absl::FunctionRef<bool()> accept) {
  rule_ = &rule;
  version_ = version;
  region_ = graph_.node(root).region;
  frame_.assign(rule.frame_size, std::nullopt);
  return Solve({.step = Goal::kRoot, .pattern = rule.pattern, .node = root}, accept);
}

std::optional<bool> Binder::Test(const Pattern& pattern, ValueId value) {
  rule_ = nullptr;
  region_ = value ? graph_.value(value).region : RegionId();
  const bool found =
      Solve({.step = Goal::kValue, .pattern = &pattern, .value = value}, [] { return true; });
  Restore({.mark = graph_.Here()});
  return found || !in_doubt_ ? std::optional(found) : std::nullopt;
}

const PatternTester& BinderAsTester() {
  struct ByBinder final : PatternTester {
    std::optional<bool> Test(Facts& facts, Frame& frame, const Pattern& pattern,
                             ValueId value) const override {
      return Binder(facts, frame).Test(pattern, value);
    }
  };
  static const ByBinder kTester;
  return kTester;
}

bool Binder::Solve(const Goal& first, absl::FunctionRef<bool()> accept) {
  first_new_node_ = graph_.node_limit();
  in_doubt_ = false;
  goals_.clear();
  choices_.clear();
  trail_.clear();
  matched_.clear();
  spelled_.clear();
  log_.clear();
  candidates_.clear();
  if (std::exchange(in_long_list_, false)) failed_bindings_.clear();
  agenda_ = -1;
  const Graph::Mark start = graph_.Here();
  Push(first);

  for (uint32_t way = 0; facts_.budget().Spend(0, Budget::kStepsPerItem);) {
    bool met = false;
    if (agenda_ >= 0) {
      current_ = agenda_;
      const Goal goal = goals_[current_];
      agenda_ = goal.next;
      met = Meet(goal, std::exchange(way, 0));
    } else if (accept()) {
      return true;
    }
    if (met) continue;
    if (choices_.empty()) break;
    const Choice choice = choices_.back();
    choices_.pop_back();
    if (probe_ != nullptr) probe_->Backtracked(choices_.size());
    Restore(choice);
    agenda_ = choice.goal;
    way = choice.way;
  }
  in_doubt_ |= facts_.budget().exhausted();
  graph_.RollBack(start);
  return false;
}

bool Binder::Meet(const Goal& goal, uint32_t way) {
  switch (goal.step) {
    case Goal::kRoot:
      if (way + 1 < graph_.node(goal.node).num_outputs) OfferWay(way + 1);
      Push({.step = Goal::kClause});
      return MeetRoot(*goal.pattern, goal.node, way);
    case Goal::kValue:
      return MeetValue(goal, way);
    case Goal::kName:
      return MeetName(goal);
    case Goal::kOperands: {
      const auto& call = goal.pattern->Get<CallPattern>();
      return call.has_lists ? MeetOperandList(goal, call, way) : MeetOperands(goal, call, way);
    }
    case Goal::kRepeat:
      return MeetRepeat(goal);
    case Goal::kChain:
      return MeetChain(goal, way);
    case Goal::kGather:
      Gather(*goal.pattern);
      return true;
    case Goal::kGroup:
      return MeetGroup(goal, way);
    case Goal::kClause:
      return MeetClause(goal, way);
  }
  return false;
}

void Binder::Push(Goal goal) {
  goal.next = std::exchange(agenda_, static_cast<int>(goals_.size()));
  goals_.push_back(goal);
}

void Binder::PushOperand(const Pattern& pattern, NodeId node, uint32_t position) {
  const ValueId value = graph_.operand(node, position);
  Push({.step = Goal::kValue,
        .pattern = &pattern,
        .value = value,
        .use = value ? graph_.operand_use(node, position) : UseId()});
}

// Must come before the current goal changes anything.
void Binder::OfferWay(uint32_t way) {
  choices_.push_back({current_, way, goals_.size(), trail_.size(), matched_.size(), spelled_.size(),
                      log_.size(), candidates_.size(), graph_.Here()});
}

void Binder::Restore(const Choice& choice) {
  for (; trail_.size() > choice.trail; trail_.pop_back()) {
    frame_[trail_.back().first] = std::move(trail_.back().second);
  }
  goals_.resize(choice.goals);
  matched_.resize(choice.matched);
  spelled_.resize(choice.spelled);
  log_.resize(choice.log);
  candidates_.resize(choice.candidates);
  graph_.RollBack(choice.mark);
}

void Binder::Assign(int slot, std::optional<Datum> datum) {
  trail_.emplace_back(slot, std::exchange(frame_[slot], std::move(datum)));
}

bool Binder::Holds(std::optional<bool> fact) {
  in_doubt_ |= !fact.has_value();
  return fact.value_or(false);
}

bool Binder::Tell(Mismatch::Kind kind, const Goal& goal, int index) {
  const ValueId value = goal.value || !goal.node ? goal.value : graph_.output(goal.node, 0);
  return probe_->Missed({kind, goal.pattern, value, goal.use, index});
}

// The goals that led here are all still there, and so is the one that matched the node.
void Binder::Tell(Mismatch::Kind kind, const Matched& match, ValueId value, UseId use) {
  const auto goal = std::find_if(goals_.rbegin(), goals_.rend(), [&](const Goal& g) {
    return g.value == match.value && g.pattern != nullptr && g.pattern->Is<NodePattern>();
  });
  probe_->Missed({kind, goal != goals_.rend() ? goal->pattern : rule_->pattern, value, use});
}

bool Binder::Agree(const Datum& held, const Datum& datum) {
  using Kind = Datum::Kind;
  if (held.Is(Kind::kNode) && datum.Is(Kind::kNode)) return held.node() == datum.node();
  if (held.Is(Kind::kList) && datum.Is(Kind::kList)) {
    return std::ranges::equal(held.list(), datum.list(),
                              [this](const Datum& a, const Datum& b) { return Agree(a, b); });
  }
  const ValueId a = ValueIn(graph_, held);
  const ValueId b = ValueIn(graph_, datum);
  if (a && b) return SameValue(graph_, a, b);
  if (!a && !b) return Holds(EqualByValue(held, datum));
  // One name for an operand and for a named argument.
  const Tensor* constant = graph_.constant(a ? a : b);
  return constant != nullptr && Holds(EqualByValue(Datum::Of(*constant), a ? datum : held));
}

bool Binder::Unify(int slot, const Datum& datum) {
  const std::optional<Datum>& held = frame_[slot];
  if (held && !Agree(*held, datum)) return false;
  // A node or a constant tells more than the plain value that it agrees with.
  if (!held || (held->Is(Datum::Kind::kValue) && !datum.Is(Datum::Kind::kValue)))
    Assign(slot, datum);
  return true;
}

}  // namespace graft
