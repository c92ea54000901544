// What each kind of pattern asks of a value.
#include <bit>

#include "engine/analysis/stored_args.h"
#include "engine/ir/equality.h"
#include "engine/match/binder.h"
#include "engine/match/literals.h"
#include "engine/match/packed_constants.h"

namespace graft {

using Miss = Mismatch::Kind;

// The named argument that a pattern is matched against.
struct Binder::ArgSite {
  NodeId node;
  int arg;
};

[[gnu::noinline]] bool Binder::MeetValue(Site site, uint32_t way) {
  if (const auto* call = site.pattern->As<CallPattern>()) return MeetCall(site, *call);
  // The cases share these, so that setting them up costs little.
  struct {
    Binder& binder;
    Site site;
    uint32_t way;

    Site At(const Pattern* part) const { return {part, site.value, site.use}; }
  } const in = {*this, site, way};
  return site.pattern->Visit(
      [&in](const LeafPattern&) { return in.binder.MeetSpecialLeaf(in.site); },
      [&in](const LiteralPattern& literal) { return in.binder.MeetLiteral(in.site, literal); },
      [&in](const OutputPattern& output) { return in.binder.MeetOutput(in.site, output); },
      [&in](const CallPattern& call) { return in.binder.MeetCall(in.site, call); },
      [&in](const EitherPattern& either) { return in.binder.MeetEither(in.site, either, in.way); },
      [&in](const ParameterPattern& use) {
        in.binder.Push({.step = Goal::kValue, .site = in.At(use.argument)});
        return in.binder.MeetValue(in.At(use.variable));
      },
      [&in](const NamedPattern& named) {
        in.binder.Push({.step = Goal::kName, .site = in.site});
        return in.binder.MeetValue(in.At(named.node));
      },
      [&in](const GroupPattern& group) {
        const uint32_t all = (1U << group.operands.size()) - 1;
        return in.binder.MeetGroup({.step = Goal::kGroup, .site = in.site, .i = all}, 0);
      },
      [&in](const ChainPattern&) {
        const auto log_start = static_cast<uint32_t>(in.binder.log_.size());
        return in.binder.MeetChain({.step = Goal::kChain, .site = in.site, .k = log_start}, 0);
      },
      // These stand for several operands or for an argument, so no one value matches them.
      [](const RepeatPattern&) { return false; }, [](const AllOutputsPattern&) { return false; },
      [](const ListPattern&) { return false; });
}

// Most leaves only give a value its name.
[[gnu::always_inline]] inline bool Binder::MeetLeaf(Site site) {
  const auto* variable = site.pattern->As<VariablePattern>();
  if (variable == nullptr || !site.value || variable->constant || variable->names_node ||
      frame_[variable->slot])
    return MeetSpecialLeaf(site);
  return Unify(variable->slot, Datum::Of(site.value));
}

[[gnu::noinline]] bool Binder::MeetSpecialLeaf(Site site) {
  const auto* variable = site.pattern->As<VariablePattern>();
  const auto& leaf = site.pattern->Get<LeafPattern>();
  if (!site.value) {
    if (!leaf.optional) return Missed(Miss::kAbsent, site);
    return variable == nullptr || Bind(site, variable->slot, Datum());
  }
  const Tensor* constant = leaf.constant ? graph_.constant(site.value) : nullptr;
  if (leaf.constant && constant == nullptr) {
    if (variable == nullptr && StorageOf(graph_, site.value)) return true;
    std::optional<Tensor> floats = Unpacked(facts_, site.value);
    return floats ? Bind(site, variable->slot, Datum::Of(*std::move(floats), site.value))
                  : Missed(Miss::kNotConstant, site);
  }
  if (variable == nullptr) return true;
  if (variable->names_node) spelled_.push_back(site.use);
  return Bind(site, variable->slot,
              constant != nullptr ? Datum::Of(*constant, site.value) : Datum::Of(site.value));
}

bool Binder::MeetLiteral(Site site, const LiteralPattern& literal) {
  if (!site.value) return literal.value.is_none() || Missed(Miss::kAbsent, site);
  if (!IsFilledWith(literal, facts_, site.value)) return Missed(Miss::kLiteral, site);
  return !site.use || CannotWiden(facts_, site.use) || Holds(std::nullopt) ||
         Missed(Miss::kMayWiden, site);
}

bool Binder::MeetOutput(Site site, const OutputPattern& output) {
  if (!site.value) return Missed(Miss::kAbsent, site);
  const NodeId node = graph_.value(site.value).producer;
  if (!node || graph_.output_index(site.value) != output.output)
    return Missed(Miss::kOperator, site);
  matched_.push_back({site.value, node, site.use, /*shared=*/true});
  return Bind(site, output.slot, Datum::Of(node));
}

// Returns false only if the value does not match, as its operator alone shows.
[[gnu::noinline]] bool Binder::MayFit(const Pattern& pattern, ValueId value) const {
  const Pattern& bare = WithoutNames(pattern);
  if (const auto* call = bare.As<CallPattern>()) return OpPatternAt(*call, value) != nullptr;
  if (!value || !bare.Is<LiteralPattern>()) return true;
  return graph_.constant(value) != nullptr || StorageOf(graph_, value);
}

bool Binder::MeetEither(Site site, const EitherPattern& either, uint32_t way) {
  const std::vector<const Pattern*>& ways = either.alternatives;
  const auto first_from = [&](uint32_t i) {
    while (probe_ == nullptr && i < ways.size() && !MayFit(*ways[i], site.value)) ++i;
    return i;
  };
  way = first_from(way);
  if (way == ways.size()) return false;
  if (const uint32_t next = first_from(way + 1); next < ways.size())
    OfferWay({.step = Goal::kValue, .site = site}, next);
  return MeetValue({ways[way], site.value, site.use});
}

bool Binder::MeetName(Site site) {
  NodeId node = site.value ? graph_.value(site.value).producer : NodeId();
  if (!node) return true;  // A probe has overlooked that.
  for (size_t i = 0; !site.use && i < matched_.size(); ++i) {
    if (matched_[i].node == node && matched_[i].bare) node = matched_[i].bare;
  }
  return Bind(site, site.pattern->Get<NamedPattern>().slot, Datum::Of(node));
}

[[gnu::noinline]] bool Binder::MeetUnmentioned(Site site, const OpPattern& form,
                                               bool& hides_activation) {
  const NodeId node = graph_.value(site.value).producer;
  for (uint64_t rest = form.unmentioned; rest != 0; rest &= rest - 1) {
    const int arg = std::countr_zero(rest);
    if (facts_.HasDefault(node, arg)) continue;
    if (arg == form.op->fused_arg && !site.use && builder_ != nullptr &&
        facts_.FusedActivation(node) != nullptr) {
      hides_activation = true;
      continue;
    }
    in_doubt_ |= facts_.Arg(node, arg).is_unknown();
    if (!Missed(Miss::kUnmentioned, site, arg)) return false;
  }
  return true;
}

// Matches all of a node but its operands.
bool Binder::MeetNode(Site site, const NodePattern& pattern, const OpPattern& form) {
  const NodeId node = graph_.value(site.value).producer;
  bool hides_activation = false;
  if (form.unmentioned != 0 && !MeetUnmentioned(site, form, hides_activation)) return false;
  for (const auto& [arg, wanted] : form.named) {
    if (wanted->Is<AnyPattern>()) continue;
    const Datum* stored = ArgAsStored(graph_, node, arg);
    const auto* variable = wanted->As<VariablePattern>();
    const auto* literal = wanted->As<LiteralPattern>();
    const auto is_natural = [](const Datum& d) {
      return d.Is(Datum::Kind::kInt) && d.as_int() >= 0;
    };
    bool matches = false;
    if (stored == nullptr) {
      matches = MatchArg(*wanted, facts_.Arg(node, arg), {node, arg});
    } else if (variable != nullptr) {
      matches = Unify(variable->slot, *stored);
    } else if (literal != nullptr && !literal->approximate && is_natural(literal->value) &&
               is_natural(*stored)) {
      matches = literal->value.as_int() == stored->as_int();
    } else {
      matches = MatchArg(*wanted, *stored, {node, arg});
    }
    if (!matches && !Missed(Miss::kArgument, site, arg)) return false;
  }
  if (!form.op->requirements.empty() && !(rule_ != nullptr && rule_->as_written && !site.use) &&
      !facts_.MeansAsDeclared(node)) {
    in_doubt_ = true;
    if (!Missed(Miss::kRequirement, site)) return false;
  }
  const NodeId bare = hides_activation ? builder_->BuildWithoutActivation(node) : NodeId();
  if (hides_activation && !bare) return false;
  if (rule_ == nullptr) return true;
  const Matched match = {site.value, node, site.use, pattern.shared, bare, site.pattern};
  matched_.push_back(match);
  return true;
}

// Every node of every attempt comes here, so all but what is rare is in one frame.
[[gnu::flatten, gnu::noinline]] bool Binder::MeetCall(Site site, const CallPattern& call) {
  const OpPattern* form = OpPatternAt(call, site.value);
  if (form == nullptr) return Missed(Miss::kOperator, site);
  if (!MeetNode(site, call, *form)) return false;
  const NodeId node = graph_.value(site.value).producer;
  if (!call.has_lists) return MeetOperands(*site.pattern, node, 0);
  return MeetOperandList({.step = Goal::kOperands, .site = {site.pattern}, .node = node}, call, 0);
}

// Way 1 takes the two operands in the other order.
bool Binder::MeetOperands(const Pattern& pattern, NodeId id, uint32_t way) {
  const auto& call = pattern.Get<CallPattern>();
  const Node& node = graph_.node(id);
  const std::span<const Pattern* const> parts = call.operands;
  if (node.num_operands > parts.size() && node.op->is_variadic() && !call.open &&
      node.num_operands >= node.op->num_operands) {
    return Missed(Miss::kOperandCount, {&pattern, graph_.output(id, 0)});
  }
  if (node.op->commutative && way == 0 && !call.ordered && node.num_operands == 2 &&
      !parts.empty() && parts.size() <= 2 && graph_.operand(id, 0) != graph_.operand(id, 1)) {
    const auto may_fit = [&](uint32_t flip) {
      return !may_skip() || (MayFit(*parts[0], graph_.operand(id, flip)) &&
                             (parts.size() < 2 || MayFit(*parts[1], graph_.operand(id, 1 ^ flip))));
    };
    if (!may_fit(0)) {
      way = 1;
    } else if (may_fit(1)) {
      OfferWay({.step = Goal::kOperands, .site = {&pattern}, .node = id}, 1);
    }
  }
  // Names and `_` leave no choice, and the order in which names are bound does not matter. Of the
  // other operands the first is met now, and the rest wait.
  Site first;
  for (size_t i = parts.size(); i-- > 0;) {
    const Site site = OperandSite(parts[i], id, i ^ way);
    if (site.pattern->Is<LeafPattern>()) {
      if (!MeetLeaf(site)) return false;
      continue;
    }
    if (first.pattern != nullptr) Push({.step = Goal::kValue, .site = first});
    first = site;
  }
  if (first.pattern == nullptr) return true;
  const auto* inner = first.pattern->As<CallPattern>();
  return inner != nullptr ? MeetCall(first, *inner) : MeetValue(first);
}

[[gnu::noinline]] bool Binder::MatchArg(const Pattern& pattern, const Datum& datum, ArgSite site) {
  if (pattern.Is<AnyPattern>()) return true;
  if (datum.is_unknown()) return Holds(std::nullopt);
  const auto match = [&](const Pattern* part, const Datum& item) {
    return MatchArg(*part, item, site);
  };
  if (const auto* variable = pattern.As<VariablePattern>()) return Unify(variable->slot, datum);
  if (const auto* either = pattern.As<EitherPattern>())
    return std::ranges::any_of(either->alternatives,
                               [&](const Pattern* one) { return match(one, datum); });
  if (const auto* list = pattern.As<ListPattern>()) {
    if (datum.is_none() && datum.unresolved()) return Holds(std::nullopt);
    return datum.Is(Datum::Kind::kList) && std::ranges::equal(list->items, datum.list(), match);
  }
  // The checker allows no other form in a named argument.
  return MatchLiteralArg(pattern.Get<LiteralPattern>(), datum, site);
}

bool Binder::MatchLiteralArg(const LiteralPattern& literal, const Datum& datum, ArgSite site) {
  const OpDef& op = graph_.op(site.node);
  if (literal.value.is_none()) return datum.is_none();
  if (datum.Is(Datum::Kind::kFloat) || literal.approximate) {
    const ValueId operand =
        site.arg < op.num_operands ? graph_.operand(site.node, site.arg) : ValueId();
    const bool narrow =
        op.args[site.arg].kind == ArgKind::kFloat || op.args[site.arg].kind == ArgKind::kFloats;
    return IsLiteral(literal, datum,
                     operand  ? facts_.TypeOf(operand).dtype
                     : narrow ? DType::kF32
                              : DType::kF64);
  }
  if (op.args[site.arg].axis_rank != nullptr && literal.value.Is(Datum::Kind::kInt) &&
      literal.value.as_int() < 0) {
    const std::optional<int64_t> rank = facts_.AxisRank(NodeInstance(graph_, site.node), site.arg);
    return Holds(EqualByValue(
        rank ? Datum::Int(literal.value.as_int() + *rank) : literal.value.AsUnresolved(), datum));
  }
  return Holds(EqualByValue(literal.value, datum));
}

}  // namespace graft
