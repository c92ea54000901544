// The search: goals, choices, and bindings that can be taken back.
#include "engine/match/binder.h"

#include "engine/ir/equality.h"
#include "engine/match/sieves.h"

namespace graft {

Binder::Binder(Facts& facts, Frame& frame, Builder* builder)
    : facts_(facts), graph_(facts.graph()), frame_(frame), builder_(builder) {}

Binder::~Binder() = default;

inline void Binder::Begin() {
  first_new_node_ = graph_.node_limit();
  in_doubt_ = false;
  agenda_ = -1;
  goals_.clear();
  choices_.clear();
  trail_.clear();
  displaced_.clear();
  matched_.clear();
  spelled_.clear();
  log_.clear();
  candidates_.clear();
  if (std::exchange(in_long_list_, false)) failed_bindings_.clear();
}

bool Binder::Search(const Rule& rule, NodeId root, int version, absl::FunctionRef<bool()> accept) {
  rule_ = &rule;
  version_ = version;
  region_ = graph_.node(root).region;
  const size_t used =
      std::min<size_t>(std::exchange(slots_in_use_, rule.frame_size), frame_.size());
  for (std::optional<Datum>& slot : std::span(frame_).first(used)) slot.reset();
  if (frame_.size() < rule.frame_size) frame_.resize(rule.frame_size);
  if (sieves_ != nullptr) sieves_->CatchUp(sifting_ == Sifting::kThrifty);
  Begin();
  const Graph::Mark start = graph_.Here();
  if (Solve(MeetFirstRoot(root, 0), accept)) return true;
  graph_.RollBack(start);
  if (sieves_ != nullptr) sieves_->NoteUnchanged();
  return false;
}

bool Binder::SearchWindow(const Rule& rule, NodeId root, uint32_t position, int version,
                          absl::FunctionRef<bool()> accept) {
  rule_ = &rule;
  version_ = version;
  region_ = graph_.node(root).region;
  Begin();
  const Graph::Mark start = graph_.Here();
  Push({.step = Goal::kClause});
  Push({.step = Goal::kOperands, .site = {rule.pattern}, .node = root, .j = position});
  if (Solve(/*met=*/true, accept)) return true;
  graph_.RollBack(start);
  return false;
}

std::optional<bool> Binder::Test(const Pattern& pattern, ValueId value,
                                 absl::FunctionRef<bool()> accept) {
  rule_ = nullptr;
  region_ = value ? graph_.value(value).region : RegionId();
  Begin();
  const bool found = Solve(MeetValue({&pattern, value}), accept);
  Unwind(0);
  in_doubt_ |= facts_.budget().exhausted();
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

Sieves& Binder::sieves() {
  if (sieves_ == nullptr) sieves_ = std::make_unique<Sieves>(facts_);
  return *sieves_;
}

bool Binder::Refresh() { return sieves_ != nullptr && std::exchange(sieves_, nullptr)->is_stale(); }

inline bool Binder::Meet(const Goal& goal, uint32_t way) {
  switch (goal.step) {
    case Goal::kRoot:
      return MeetFirstRoot(goal.node, way);
    case Goal::kValue:
      return MeetValue(goal.site, way);
    case Goal::kName:
      return MeetName(goal.site);
    case Goal::kOperands: {
      const auto& call = goal.site.pattern->Get<CallPattern>();
      return call.has_lists ? MeetOperandList(goal, call, way)
                            : MeetOperands(*goal.site.pattern, goal.node, way);
    }
    case Goal::kRepeat:
      return MeetRepeat(goal);
    case Goal::kChain:
      return MeetChain(goal, way);
    case Goal::kGather:
      Gather(*goal.site.pattern);
      return true;
    case Goal::kGroup:
      return MeetGroup(goal, way);
    case Goal::kClause:
      return MeetClauses(goal.i);
    case Goal::kNear:
      return MeetNear(goal, way);
    case Goal::kDistant:
      return MeetDistant(goal, way);
  }
  return false;
}

// Goes on from a first step, which has been `met` or not.
bool Binder::Solve(bool met, absl::FunctionRef<bool()> accept) {
  while (facts_.budget().Spend(0, Budget::kStepsPerItem)) {
    if (met && agenda_ < 0 && accept()) return true;
    Goal goal;
    uint32_t way = 0;
    if (met && agenda_ >= 0) {
      goal = goals_[agenda_];
    } else if (choices_.empty()) {
      break;
    } else {
      if (probe_ != nullptr) probe_->Backtracked(choices_.size() - 1);
      Restore(choices_.back());
      goal = choices_.back().goal;
      way = choices_.back().way;
      choices_.pop_back();
    }
    agenda_ = goal.next;
    met = Meet(goal, way);
  }
  return false;
}

void Binder::OfferWay(const Goal& goal, uint32_t way) {
  const auto size = [](const auto& items) { return static_cast<uint32_t>(items.size()); };
  choices_.push_back({goal, way, size(goals_), size(trail_), size(matched_), size(spelled_),
                      size(log_), size(candidates_), graph_.Here()});
  choices_.back().goal.next = agenda_;
}

void Binder::Restore(const Choice& choice) {
  const auto shorten = [](auto& items, uint32_t size) {
    items.erase(items.begin() + size, items.end());
  };
  Unwind(choice.trail);
  shorten(goals_, choice.goals);
  shorten(matched_, choice.matched);
  shorten(spelled_, choice.spelled);
  shorten(log_, choice.log);
  shorten(candidates_, choice.candidates);
  graph_.RollBack(choice.mark);
}

void Binder::Unwind(size_t trail) {
  for (; trail_.size() > trail; trail_.pop_back()) {
    if (const int slot = trail_.back(); slot >= 0) {
      frame_[slot].reset();
    } else {
      frame_[~slot] = std::move(displaced_.back());
      displaced_.pop_back();
    }
  }
}

// The slot must hold something.
void Binder::Reassign(int slot, std::optional<Datum> datum) {
  displaced_.push_back(*std::exchange(frame_[slot], std::move(datum)));
  trail_.push_back(~slot);
}

bool Binder::Tell(Mismatch::Kind kind, Site site, int index) {
  return probe_->Missed({kind, site.pattern, site.value, site.use, index});
}

void Binder::Tell(Mismatch::Kind kind, const Matched& match, ValueId value, UseId use) {
  probe_->Missed({kind, match.pattern != nullptr ? match.pattern : rule_->pattern, value, use});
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

bool Binder::UnifyBound(int slot, const Datum& datum) {
  using Kind = Datum::Kind;
  const Datum& held = *frame_[slot];
  if (held.Is(Kind::kValue) && datum.Is(Kind::kValue))
    return held.value() == datum.value() || SameValue(graph_, held.value(), datum.value());
  if (!Agree(held, datum)) return false;
  // A node or a constant tells more than the plain value that it agrees with.
  if (held.Is(Kind::kValue)) Reassign(slot, datum);
  return true;
}

}  // namespace graft
