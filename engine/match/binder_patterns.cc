// What each kind of pattern asks of a value.
#include <bit>

#include "engine/ir/equality.h"
#include "engine/match/binder.h"
#include "engine/match/literals.h"

namespace graft {

using Kind = Pattern::Kind;
using Miss = Mismatch::Kind;

constexpr uint32_t kLongList = 16;

// The named argument that a pattern is matched against.
struct Binder::ArgSite {
  NodeId node;
  int arg;
};

bool Binder::MeetValue(const Goal& goal, uint32_t way) {
  const Pattern& pattern = *goal.pattern;
  const auto push = [&](Goal::Step step, const Pattern* next) {
    Push({.step = step,
          .pattern = next,
          .value = goal.value,
          .use = goal.use,
          .log_start = static_cast<uint32_t>(log_.size())});
  };
  switch (pattern.kind) {
    case Kind::kEither:
      if (way + 1 < pattern.children.size()) OfferWay(way + 1);
      push(Goal::kValue, pattern.children[way]);
      return true;
    case Kind::kBoth:
      for (const Pattern* child : pattern.children) push(Goal::kValue, child);
      return true;
    case Kind::kNamed:
      push(Goal::kName, &pattern);
      push(Goal::kValue, pattern.children[0]);
      return true;
    case Kind::kCall: {
      const Pattern::Form* form = FormAt(pattern, goal.value);
      if (form == nullptr) return Missed(Miss::kOperator, goal);
      if (!MeetNode(goal, *form)) return false;
      // Operands that offer no choice need no goal to return to.
      if (!pattern.has_lists && !graph_.op(matched_.back().node).commutative) {
        return MeetOperands({.pattern = &pattern, .node = matched_.back().node}, 0);
      }
      Push({.step = Goal::kOperands, .pattern = &pattern, .node = matched_.back().node});
      return true;
    }
    case Kind::kGroup:
      push(Goal::kGroup, &pattern);
      goals_.back().i = (1U << pattern.children.size()) - 1;
      return true;
    case Kind::kChain:
      push(Goal::kChain, &pattern);
      return true;
    default:
      return MeetLeaf(goal);
  }
}

bool Binder::MeetLeaf(const Goal& goal) {
  const Pattern& pattern = *goal.pattern;
  const auto bind = [&](const Datum& datum) {
    return Unify(pattern.slot, datum) || Missed(Miss::kDiffers, goal, pattern.slot);
  };
  if (!goal.value) {
    if (pattern.kind == Kind::kLiteral ? !pattern.literal.is_none() : !pattern.optional)
      return Missed(Miss::kAbsent, goal);
    return pattern.slot < 0 || bind(Datum());
  }
  const Tensor* constant = graph_.constant(goal.value);
  if (pattern.kind == Kind::kLiteral) {
    // The integers of a quantized tensor are not the numbers that it stands for.
    if (constant == nullptr || graph_.declared_type(goal.value).quantization ||
        !IsFilledWith(pattern, *constant))
      return Missed(Miss::kLiteral, goal);
    return !goal.use || CannotWiden(facts_, goal.use) || Holds(std::nullopt) ||
           Missed(Miss::kMayWiden, goal);
  }
  if (pattern.kind == Kind::kOutputOf) {
    const NodeId node = graph_.value(goal.value).producer;
    if (!node || graph_.output_index(goal.value) != pattern.output)
      return Missed(Miss::kOperator, goal);
    spelled_.push_back(goal.use);
    matched_.push_back({goal.value, node, goal.use, /*shared=*/true});
    return bind(Datum::Of(node));
  }
  if (pattern.constant && constant == nullptr) return Missed(Miss::kNotConstant, goal);
  if (pattern.slot < 0) return true;
  if (pattern.names_node) spelled_.push_back(goal.use);
  return bind(pattern.constant ? Datum::Of(*constant, goal.value) : Datum::Of(goal.value));
}

const Pattern::Form* Binder::FormAt(const Pattern& pattern, ValueId value) const {
  if (!value) return nullptr;
  const Value& result = graph_.value(value);
  if (!result.producer || result.region != region_ || graph_.output_index(value) != pattern.output)
    return nullptr;
  return pattern.FormOf(graph_.op(result.producer));
}

// All of a call but its operands.
bool Binder::MeetNode(const Goal& goal, const Pattern::Form& form) {
  Matched match = {goal.value, graph_.value(goal.value).producer, goal.use, goal.pattern->shared};

  bool hides_activation = false;
  for (uint64_t rest = form.unmentioned; rest != 0; rest &= rest - 1) {
    const int arg = std::countr_zero(rest);
    if (facts_.HasDefault(match.node, arg)) continue;
    if (arg == form.op->fused_arg && match.is_root() && builder_ != nullptr &&
        facts_.FusedActivation(match.node) != nullptr) {
      hides_activation = true;
      continue;
    }
    in_doubt_ |= facts_.Arg(match.node, arg).is_unknown();
    if (!Missed(Miss::kUnmentioned, goal, arg)) return false;
  }
  for (const auto& [arg, pattern] : form.named) {
    if (pattern->kind != Kind::kAny &&
        !MatchArg(*pattern, facts_.Arg(match.node, arg), {match.node, arg}) &&
        !Missed(Miss::kArgument, goal, arg))
      return false;
  }
  if (!facts_.MeansAsDeclared(match.node)) {
    in_doubt_ = true;
    if (!Missed(Miss::kRequirement, goal)) return false;
  }
  if (hides_activation) {
    const Datum bare = builder_->Build(
        {.base = match.node, .named = {{form.op->args[form.op->fused_arg].name, Datum()}}});
    if (bare.is_unknown()) return false;
    match.bare = bare.node();
  }
  matched_.push_back(match);
  if (goal.use) spelled_.push_back(goal.use);
  return true;
}

bool Binder::MeetName(const Goal& goal) {
  NodeId node = goal.value ? graph_.value(goal.value).producer : NodeId();
  if (!node) return true;  // A probe has overlooked that.
  for (size_t i = 0; !goal.use && i < matched_.size(); ++i) {
    if (matched_[i].node == node && matched_[i].bare) node = matched_[i].bare;
  }
  return Unify(goal.pattern->slot, Datum::Of(node)) ||
         Missed(Miss::kDiffers, goal, goal.pattern->slot);
}

bool Binder::MatchArg(const Pattern& pattern, const Datum& datum, const ArgSite& site) {
  if (pattern.kind == Kind::kAny) return true;
  if (datum.is_unknown()) return Holds(std::nullopt);
  const auto match_items = [&](size_t count, auto match) {
    if (datum.is_none() && datum.unresolved()) return Holds(std::nullopt);
    if (!datum.Is(Datum::Kind::kList) || datum.list().size() != count) return false;
    for (size_t i = 0; i < count; ++i) {
      if (!match(i, datum.list()[i])) return false;
    }
    return true;
  };
  switch (pattern.kind) {
    case Kind::kVariable:
      return Unify(pattern.slot, datum);
    case Kind::kEither:
      return std::ranges::any_of(
          pattern.children, [&](const Pattern* child) { return MatchArg(*child, datum, site); });
    case Kind::kList:
      return match_items(pattern.children.size(), [&](size_t i, const Datum& item) {
        return MatchArg(*pattern.children[i], item, site);
      });
    default:
      break;
  }
  const OpDef& op = graph_.op(site.node);
  if (pattern.literal.is_none()) return datum.is_none();
  if (datum.Is(Datum::Kind::kFloat) || pattern.approximate) {
    const ValueId operand =
        site.arg < op.num_operands ? graph_.operand(site.node, site.arg) : ValueId();
    const bool narrow =
        op.args[site.arg].kind == ArgKind::kFloat || op.args[site.arg].kind == ArgKind::kFloats;
    return IsLiteral(pattern, datum,
                     operand  ? facts_.TypeOf(operand).dtype
                     : narrow ? DType::kF32
                              : DType::kF64);
  }
  if (op.args[site.arg].axis_rank != nullptr && pattern.literal.Is(Datum::Kind::kInt) &&
      pattern.literal.as_int() < 0) {
    const std::optional<int64_t> rank = facts_.AxisRank(NodeInstance(graph_, site.node), site.arg);
    return Holds(EqualByValue(
        rank ? Datum::Int(pattern.literal.as_int() + *rank) : pattern.literal.AsUnresolved(),
        datum));
  }
  return Holds(EqualByValue(pattern.literal, datum));
}

bool Binder::MeetOperands(const Goal& goal, uint32_t way) {
  const Pattern& pattern = *goal.pattern;
  const Node& node = graph_.node(goal.node);
  const size_t count = pattern.children.size();
  if (node.op->is_variadic() && !pattern.open &&
      node.num_operands > std::max<size_t>(count, node.op->num_operands - 1)) {
    return Missed(Miss::kOperandCount, goal);
  }
  const bool swaps = node.op->commutative && !pattern.ordered && node.num_operands == 2 &&
                     count > 0 && count <= 2 &&
                     graph_.operand(goal.node, 0) != graph_.operand(goal.node, 1);
  if (swaps && way == 0) OfferWay(1);
  // Names and `_` leave no choice, and the order in which names are bound does not matter.
  for (size_t i = count; i-- > 0;) {
    const Pattern& child = *pattern.children[i];
    const ValueId value = graph_.operand(goal.node, i ^ way);
    if (child.kind != Kind::kAny && child.kind != Kind::kVariable) {
      PushOperand(child, goal.node, i ^ way);
    } else if (!MeetLeaf({.pattern = &child,
                          .value = value,
                          .use = value ? graph_.operand_use(goal.node, i ^ way) : UseId()})) {
      return false;
    }
  }
  return true;
}

bool Binder::MeetOperandList(const Goal& goal, uint32_t way) {
  const std::span<const Pattern* const> rest = std::span(goal.pattern->children).subspan(goal.i);
  const uint32_t total = graph_.node(goal.node).num_operands;
  // Absent operands at the end are as good as none.
  uint32_t present = total;
  while (present > 0 && !graph_.operand(goal.node, present - 1)) --present;
  if (rest.empty())
    return goal.j >= present || goal.pattern->open || Missed(Miss::kOperandCount, goal);
  const uint32_t left = total - std::min(total, goal.j);
  const auto then_from = [&](uint32_t position) {
    Push({.step = Goal::kOperands,
          .pattern = goal.pattern,
          .node = goal.node,
          .i = goal.i + 1,
          .j = position});
  };
  const Pattern& first = *rest[0];

  if (first.kind == Kind::kRepeat) {
    // An open call has no other list than `_...`, which adds nothing at its end.
    if (rest.size() == 1 && goal.pattern->open) return true;
    // Longest first, skipping the lengths after which the next operand plainly cannot match.
    const auto next_fits = [&](uint32_t length) {
      if (rest.size() == 1) return goal.j + length >= present;
      return rest[1]->kind != Kind::kCall ||
             FormAt(*rest[1], graph_.operand(goal.node, goal.j + length)) != nullptr;
    };
    while (way <= left && !next_fits(left - way)) ++way;
    if (way > left) return Missed(Miss::kNoOperandFits, goal, static_cast<int>(goal.i) + 1);
    const uint32_t end = goal.j + left - way;
    if (way < left && (rest.size() > 1 || end > present)) OfferWay(way + 1);
    in_long_list_ |= total > kLongList;
    // A long run of operands that only get a name waits until what follows it has matched.
    const bool waits = left - way > kLongList && first.children[0]->kind == Kind::kVariable;
    if (!waits) then_from(end);
    Push({.step = Goal::kRepeat,
          .pattern = &first,
          .node = goal.node,
          .i = end,
          .j = goal.j,
          .log_start = static_cast<uint32_t>(log_.size())});
    if (waits) then_from(end);
    return true;
  }
  if (first.kind != Kind::kAllOutputs) {
    then_from(goal.j + 1);
    PushOperand(first, goal.node, goal.j);
    return true;
  }
  const ValueId start = graph_.operand(goal.node, goal.j);
  const NodeId producer = start ? graph_.value(start).producer : NodeId();
  const auto missed = [&] {
    return Missed(Miss::kAllOutputs, {.pattern = &first, .value = start});
  };
  if (!producer) return missed();
  const uint32_t count = graph_.node(producer).num_outputs;
  for (uint32_t i = 0; i < count; ++i) {
    if (graph_.operand(goal.node, goal.j + i) != graph_.output(producer, i)) return missed();
    spelled_.push_back(graph_.operand_use(goal.node, goal.j + i));
    matched_.push_back({graph_.output(producer, i), producer, spelled_.back(), /*shared=*/true});
  }
  then_from(goal.j + count);
  PushOperand(*first.children[0], goal.node, goal.j);
  return true;
}

bool Binder::MeetRepeat(const Goal& goal) {
  // All that `_` asks of an operand is that it is there.
  const Pattern& item = *goal.pattern->children[0];
  const bool is_blank = item.kind == Kind::kAny && !item.constant;
  Goal rest = goal;
  while (is_blank && rest.j < goal.i && graph_.operand(goal.node, rest.j)) ++rest.j;
  if (!facts_.budget().Spend(0, rest.j - goal.j)) return false;
  if (rest.j == goal.i) return BindLists(goal, /*reversed=*/false);
  const uint32_t position = rest.j++;
  Push(rest);
  Push({.step = Goal::kGather, .pattern = goal.pattern});
  PushOperand(item, goal.node, position);
  return true;
}

bool Binder::MeetChain(const Goal& goal, uint32_t way) {
  const Pattern& chain = *goal.pattern;
  const Pattern* link = chain.children[0];
  const Pattern& call = link->kind == Kind::kNamed ? *link->children[0] : *link;
  const bool may_end = goal.i >= chain.min_links;
  if (way == 0 && goal.i < chain.max_links && FormAt(call, goal.value) != nullptr) {
    if (may_end) OfferWay(1);
    const NodeId node = graph_.value(goal.value).producer;
    Goal rest = goal;
    ++rest.i;
    rest.value = graph_.operand(node, 0);
    rest.use = graph_.operand_use(node, 0);
    Push(rest);
    Push({.step = Goal::kGather, .pattern = &chain});
    Push({.step = Goal::kValue, .pattern = link, .value = goal.value, .use = goal.use});
    return true;
  }
  if (!may_end)
    return Missed(Miss::kOperator, {.pattern = &call, .value = goal.value, .use = goal.use});
  Push({.step = Goal::kValue, .pattern = chain.children[1], .value = goal.value, .use = goal.use});
  return BindLists(goal, /*reversed=*/true);
}

// Way number w gives child k to operand (w / m^k) % m, where the node has m operands.
bool Binder::MeetGroup(const Goal& goal, uint32_t way) {
  const Pattern& group = *goal.pattern;
  const int count = std::popcount(goal.i);
  if (count == 1) {
    Push({.step = Goal::kValue,
          .pattern = group.children[std::countr_zero(goal.i)],
          .value = goal.value,
          .use = goal.use});
    return true;
  }
  const Pattern::Form* form = FormAt(group, goal.value);
  if (form == nullptr) return Missed(Miss::kOperator, goal);
  const NodeId node = graph_.value(goal.value).producer;
  const uint32_t operands = graph_.node(node).num_operands;
  if (operands < 2 || operands > count) return Missed(Miss::kOperandCount, goal);
  uint32_t ways = 1;
  for (int k = 0; k < count; ++k) ways *= operands;
  if (way + 1 < ways) OfferWay(way + 1);

  uint32_t shares[kMaxGroupOperands] = {};
  for (uint32_t rest = goal.i; rest != 0; rest &= rest - 1, way /= operands) {
    shares[way % operands] |= 1U << std::countr_zero(rest);
  }
  if (std::count(shares, shares + operands, 0U) > 0 || !MeetNode(goal, *form)) return false;
  for (uint32_t i = operands; i-- > 0;) {
    Push({.step = Goal::kGroup,
          .pattern = &group,
          .value = graph_.operand(node, i),
          .use = graph_.operand_use(node, i),
          .i = shares[i]});
  }
  return true;
}

void Binder::Gather(const Pattern& pattern) {
  for (const Pattern::Gathered& name : pattern.gathered) {
    log_.emplace_back(&pattern, frame_[name.inner].value_or(Datum()));
    Assign(name.inner, std::nullopt);
  }
}

bool Binder::BindLists(const Goal& goal, bool reversed) {
  const std::vector<Pattern::Gathered>& names = goal.pattern->gathered;
  if (names.empty()) return true;
  if (!facts_.budget().Spend(0, static_cast<int64_t>(log_.size() - goal.log_start) * 8))
    return false;
  std::vector<Datum::List> lists(names.size());
  size_t next = 0;
  for (size_t i = goal.log_start; i < log_.size(); ++i) {
    if (log_[i].first == goal.pattern) lists[next++ % names.size()].push_back(log_[i].second);
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (reversed) std::ranges::reverse(lists[i]);
    if (!Unify(names[i].outer, Datum::Of(std::move(lists[i]))))
      return Missed(Miss::kDiffers, goal, names[i].outer);
  }
  return true;
}

}  // namespace graft
