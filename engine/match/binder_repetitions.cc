// The patterns that match any number of nodes: lists of operands, chains and groups.
#include <bit>

#include "engine/analysis/use_index.h"
#include "engine/match/binder.h"
#include "engine/match/sieves.h"

namespace graft {

using Miss = Mismatch::Kind;

constexpr uint32_t kLongList = 16;
constexpr uint32_t kLinksBetweenSiftings = 4;

bool Binder::MeetOperandList(const Goal& goal, const CallPattern& call, uint32_t way) {
  const std::span<const Pattern* const> rest = std::span(call.operands).subspan(goal.i);
  const Site whole = {goal.site.pattern, graph_.output(goal.node, 0)};
  const uint32_t total = graph_.node(goal.node).num_operands;
  // Absent operands at the end are as good as none.
  uint32_t present = total;
  while (present > 0 && !graph_.operand(goal.node, present - 1)) --present;
  if (rest.empty()) return goal.j >= present || call.open || Missed(Miss::kOperandCount, whole);
  const uint32_t left = total - std::min(total, goal.j);
  const auto then_from = [&](uint32_t position) {
    Push({.step = Goal::kOperands,
          .site = goal.site,
          .node = goal.node,
          .i = goal.i + 1,
          .j = position});
  };
  const Pattern& first = *rest[0];

  if (const auto* repeat = first.As<RepeatPattern>()) {
    // An open call has no other list than `_...`, which adds nothing at its end.
    if (rest.size() == 1 && call.open) return true;
    // Longest first, skipping the lengths after which the next operand plainly cannot match.
    const auto next_fits = [&](uint32_t length) {
      if (rest.size() == 1) return goal.j + length >= present;
      const auto* next = rest[1]->As<CallPattern>();
      return next == nullptr ||
             OpPatternAt(*next, graph_.operand(goal.node, goal.j + length)) != nullptr;
    };
    while (way <= left && !next_fits(left - way)) ++way;
    if (way > left) return Missed(Miss::kNoOperandFits, whole, static_cast<int>(goal.i) + 1);
    const uint32_t end = goal.j + left - way;
    if (way < left && (rest.size() > 1 || end > present)) OfferWay(goal, way + 1);
    in_long_list_ |= total > kLongList;
    // A long run of operands that only get a name waits until what follows it has matched.
    const bool waits = left - way > kLongList && repeat->item->Is<VariablePattern>();
    if (!waits) then_from(end);
    Push({.step = Goal::kRepeat,
          .site = {&first, whole.value},
          .node = goal.node,
          .i = end,
          .j = goal.j,
          .k = static_cast<uint32_t>(log_.size())});
    if (waits) then_from(end);
    return true;
  }
  const auto* all_outputs = first.As<AllOutputsPattern>();
  if (all_outputs == nullptr) {
    then_from(goal.j + 1);
    return MeetValue(OperandSite(&first, goal.node, goal.j));
  }
  const ValueId start = graph_.operand(goal.node, goal.j);
  const NodeId producer = start ? graph_.value(start).producer : NodeId();
  const auto missed = [&] { return Missed(Miss::kAllOutputs, {&first, start}); };
  if (!producer) return missed();
  const uint32_t count = graph_.node(producer).num_outputs;
  for (uint32_t i = 0; i < count; ++i) {
    if (graph_.operand(goal.node, goal.j + i) != graph_.output(producer, i)) return missed();
    matched_.push_back({graph_.output(producer, i), producer,
                        graph_.operand_use(goal.node, goal.j + i), /*shared=*/true});
  }
  then_from(goal.j + count);
  return MeetValue(OperandSite(all_outputs->node, goal.node, goal.j));
}

bool Binder::MeetRepeat(const Goal& goal) {
  const auto& repeat = goal.site.pattern->Get<RepeatPattern>();
  const Pattern& item = *repeat.item;
  // The list of all of a wide node's operands is made once, for all the node's users.
  if (const auto* name = item.As<VariablePattern>();
      goal.j == 0 && goal.i > kFewUses && goal.i == graph_.node(goal.node).num_operands &&
      name != nullptr && !name->constant && !name->names_node && repeat.gathered.size() == 1) {
    const Datum& all = facts_.use_index().ListOfOperands(goal.node);
    if (!all.is_none()) return Bind(goal.site, repeat.gathered[0].outer, all);
  }
  // All that `_` asks of an operand is that it is there.
  const bool is_blank = item.Is<AnyPattern>() && !item.Get<AnyPattern>().constant;
  Goal rest = goal;
  while (is_blank && rest.j < goal.i && graph_.operand(goal.node, rest.j)) ++rest.j;
  if (!facts_.budget().Spend(0, rest.j - goal.j)) return false;
  if (rest.j == goal.i) return BindLists(goal, /*reversed=*/false);
  const uint32_t position = rest.j++;
  Push(rest);
  Push({.step = Goal::kGather, .site = goal.site});
  return MeetValue(OperandSite(&item, goal.node, position));
}

bool Binder::MeetChain(const Goal& goal, uint32_t way) {
  const auto& chain = goal.site.pattern->Get<ChainPattern>();
  const Pattern& call = WithoutNames(*chain.link);
  if (way == 0 && goal.i > 0 && goal.i % kLinksBetweenSiftings == 0 && sifts()) {
    // The nodes above the chain get their names only later, but conditions need them now.
    const size_t trail = trail_.size();
    for (int at = agenda_; at >= 0; at = goals_[at].next) {
      if (goals_[at].step == Goal::kName && !MeetName(goals_[at].site)) return false;
    }
    const SearchState search = {*rule_, frame_, version_, builder_, region_, first_new_node_};
    const Pattern& pattern = *goal.site.pattern;
    ChainSieve& sieve = sieves().chains;
    if (!sieve.MayBeSpelledOut(search, pattern, std::span(matched_).last(kLinksBetweenSiftings)) ||
        !sieve.MayEnd(search, pattern, goal.site.value))
      return false;
    // Making the lists takes as long as they are, so it is done each time that they double.
    const auto is_bound = [this](const auto& name) { return frame_[name.outer].has_value(); };
    if (std::has_single_bit(goal.i) && std::ranges::none_of(chain.gathered, is_bound) &&
        !(BindLists(goal, /*reversed=*/true) && sieve.MayGrow(search, pattern, goal.i)))
      return false;
    Unwind(trail);
  }
  const bool may_end = goal.i >= chain.min_links;
  if (way == 0 && goal.i < chain.max_links &&
      OpPatternAt(call.Get<CallPattern>(), goal.site.value) != nullptr) {
    if (may_end) OfferWay(goal, 1);
    const NodeId node = graph_.value(goal.site.value).producer;
    Goal rest = goal;
    ++rest.i;
    rest.site.value = graph_.operand(node, 0);
    rest.site.use = graph_.operand_use(node, 0);
    Push(rest);
    Push({.step = Goal::kGather, .site = goal.site});
    return MeetValue({chain.link, goal.site.value, goal.site.use});
  }
  if (!may_end) return Missed(Miss::kOperator, {&call, goal.site.value, goal.site.use});
  Push({.step = Goal::kValue, .site = {chain.bottom, goal.site.value, goal.site.use}});
  return BindLists(goal, /*reversed=*/true);
}

// Way number w gives child k to operand (w / m^k) % m, where the node has m operands.
bool Binder::MeetGroup(const Goal& goal, uint32_t way) {
  const auto& group = goal.site.pattern->Get<GroupPattern>();
  const int count = std::popcount(goal.i);
  if (count == 1)
    return MeetValue({group.operands[std::countr_zero(goal.i)], goal.site.value, goal.site.use});
  const OpPattern* form = OpPatternAt(group, goal.site.value);
  if (form == nullptr) return Missed(Miss::kOperator, goal.site);
  const NodeId node = graph_.value(goal.site.value).producer;
  const uint32_t operands = graph_.node(node).num_operands;
  if (operands < 2 || operands > count) return Missed(Miss::kOperandCount, goal.site);
  uint32_t ways = 1;
  for (int k = 0; k < count; ++k) ways *= operands;

  // An operand can take one child that may fit it, or several if it is another node of the tree.
  uint32_t fits[kMaxGroupOperands];
  bool is_branch[kMaxGroupOperands];
  uint32_t placeable = 0;
  for (uint32_t i = 0; i < operands; ++i) {
    const ValueId operand = graph_.operand(node, i);
    is_branch[i] = !may_skip() || OpPatternAt(group, operand) != nullptr;
    fits[i] = 0;
    for (uint32_t rest = goal.i; rest != 0; rest &= rest - 1) {
      const int child = std::countr_zero(rest);
      if (!may_skip() || MayFit(*group.operands[child], operand)) fits[i] |= 1U << child;
    }
    placeable |= is_branch[i] ? goal.i : fits[i];
  }
  if (placeable != goal.i) return false;

  uint32_t shares[kMaxGroupOperands];
  const auto share_out = [&](uint32_t digits) {
    std::fill_n(shares, operands, 0);
    for (uint32_t rest = goal.i; rest != 0; rest &= rest - 1, digits /= operands)
      shares[digits % operands] |= 1U << std::countr_zero(rest);
    for (uint32_t i = 0; i < operands; ++i) {
      if (shares[i] == 0) return false;
      if (std::has_single_bit(shares[i]) ? (fits[i] & shares[i]) == 0 : !is_branch[i]) return false;
    }
    return true;
  };
  for (; way < ways && !share_out(way); ++way) {
    if (!facts_.budget().Spend(0, Budget::kStepsPerItem)) return false;
  }
  if (way == ways) return false;
  if (way + 1 < ways) OfferWay(goal, way + 1);
  if (!MeetNode(goal.site, group, *form)) return false;
  for (uint32_t i = operands; i-- > 0;) {
    Push({.step = Goal::kGroup,
          .site = {goal.site.pattern, graph_.operand(node, i), graph_.operand_use(node, i)},
          .i = shares[i]});
  }
  return true;
}

void Binder::Gather(const Pattern& pattern) {
  for (const auto& name : pattern.Get<RepetitionPattern>().gathered) {
    log_.emplace_back(&pattern, frame_[name.inner].value_or(Datum()));
    if (frame_[name.inner]) Reassign(name.inner, std::nullopt);
  }
}

bool Binder::BindLists(const Goal& goal, bool reversed) {
  const auto& names = goal.site.pattern->Get<RepetitionPattern>().gathered;
  if (names.empty()) return true;
  if (!facts_.budget().Spend(0, static_cast<int64_t>(log_.size() - goal.k) * 8)) return false;
  std::vector<Datum::List> lists(names.size());
  size_t next = 0;
  for (size_t i = goal.k; i < log_.size(); ++i) {
    if (log_[i].first == goal.site.pattern) lists[next++ % names.size()].push_back(log_[i].second);
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (reversed) std::ranges::reverse(lists[i]);
    if (!Unify(names[i].outer, Datum::Of(std::move(lists[i]))))
      return Missed(Miss::kDiffers, goal.site, names[i].outer);
  }
  return true;
}

}  // namespace graft
