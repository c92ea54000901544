// Patterns on a sketch: those after an `is`, and those of named arguments. What is not followed
// may come out either way.
#include <bit>

#include "tools/prove/sizes/evaluation.h"

namespace graft::prove::sizes {

using Kind = Datum::Kind;

Datum Evaluation::Matches(const MatchesExpr& test, Frame& frame) {
  const Datum subject = ValueOf(*test.subject, frame);
  if (subject.is_unknown()) return NotKnown();
  if (!subject.is_none() && !sketch_.ValueIn(subject)) return sketch_.Opaque();
  Frame own = frame;
  const Term matches = Match(*test.pattern, sketch_.ValueIn(subject), own);
  if (terms_.ValueOf(matches)) return sketch_.Plain(matches);
  return sketch_.Add({matches, sketch_.Fresh(DType::kBool)});
}

Term Evaluation::Match(const Pattern& pattern, ValueId value, Frame& frame) {
  const auto maybe = [this] { return sketch_.Fresh(DType::kBool); };
  // A name that stands twice is not followed, since a way that fails may have bound it.
  const auto bind = [&](int slot) {
    if (slot < 0 || !std::exchange(frame[slot], sketch_.Opaque())) return Terms::kTrue;
    return maybe();
  };
  return pattern.Visit(
      [&](const LeafPattern& leaf) {
        const Term fits = !value          ? Terms::Truth(leaf.optional)
                          : leaf.constant ? sketch_[value].is_constant
                                          : Terms::kTrue;
        return terms_.And(fits, bind(SlotOf(pattern)));
      },
      [&](const LiteralPattern& literal) {
        if (!value || literal.value.is_none())
          return Terms::Truth(!value && literal.value.is_none());
        return terms_.And(sketch_[value].is_constant, maybe());
      },
      [&](const EitherPattern& either) {
        Term any = Terms::kFalse;
        for (const Pattern* way : either.alternatives)
          any = terms_.Or(any, Match(*way, value, frame));
        return any;
      },
      [&](const ParameterPattern& use) {
        return terms_.And(Match(*use.argument, value, frame), Match(*use.variable, value, frame));
      },
      [&](const NamedPattern& named) {
        return terms_.And(Match(*named.node, value, frame), bind(named.slot));
      },
      [&](const CallPattern& call) { return MatchCall(call, value, frame); },
      [&](const GroupPattern&) { return maybe(); }, [&](const OutputPattern&) { return maybe(); },
      [&](const RepetitionPattern&) { return maybe(); },
      [&](const AllOutputsPattern&) { return maybe(); },
      [&](const ListPattern&) { return maybe(); });
}

Term Evaluation::MatchCall(const CallPattern& call, ValueId value, Frame& frame) {
  const NodeId node = value ? sketch_[value].producer : NodeId();
  const OpPattern* form = node ? call.Find(*sketch_[node].op) : nullptr;
  if (form == nullptr || sketch_[value].output != call.output) return Terms::kFalse;
  const Step& step = sketch_[node];
  // A new node may have been folded.
  bool is_followed = !step.is_new && !call.has_lists;
  for (uint64_t rest = form->unmentioned; rest != 0; rest &= rest - 1)
    is_followed &= step.Stored(std::countr_zero(rest)).is_none();
  Term matches = is_followed ? Terms::kTrue : sketch_.Fresh(DType::kBool);
  if (call.has_lists) return matches;
  if (step.op->is_variadic() && !call.open && step.operands.size() > call.operands.size())
    return Terms::kFalse;
  for (const auto& [arg, wanted] : form->named) {
    if (!wanted->Is<AnyPattern>())
      matches = terms_.And(matches, MatchArg(*wanted, Arg(node, arg), node, arg, frame));
  }
  const auto in_order = [&](size_t flip) {
    Term all = Terms::kTrue;
    for (size_t i = 0; i < call.operands.size(); ++i) {
      const Datum operand = (i ^ flip) < step.operands.size() ? step.operands[i ^ flip] : Datum();
      all = terms_.And(all, Match(*call.operands[i], sketch_.ValueIn(operand), frame));
    }
    return all;
  };
  const Term as_written = in_order(0);
  const bool may_swap = step.op->commutative && step.operands.size() == 2;
  return terms_.And(matches, may_swap ? terms_.Or(as_written, in_order(1)) : as_written);
}

Term Evaluation::MatchArg(const Pattern& pattern, const Datum& datum, NodeId node, int index,
                          Frame& frame) {
  const auto maybe = [this] { return sketch_.Fresh(DType::kBool); };
  const auto equals = [&](const Datum& wanted) {
    if (wanted.Is(Kind::kList) != datum.Is(Kind::kList) || sketch_.IsOpaque(wanted) ||
        sketch_.IsOpaque(datum) || wanted.Is(Kind::kFloat) || datum.Is(Kind::kFloat))
      return datum.is_none() && !datum.unresolved() && !sketch_.IsOpaque(wanted) ? Terms::kFalse
                                                                                 : maybe();
    const std::optional<Symbol> truth = Truth(Elementwise("==", wanted, datum));
    return truth ? truth->value : maybe();
  };
  if (pattern.Is<AnyPattern>()) return Terms::kTrue;
  if (const auto* variable = pattern.As<VariablePattern>()) {
    std::optional<Datum>& slot = frame[variable->slot];
    if (slot) return equals(*slot);
    slot = datum;
    return Terms::kTrue;
  }
  if (const auto* either = pattern.As<EitherPattern>()) {
    Term any = Terms::kFalse;
    for (const Pattern* way : either->alternatives) {
      // Which way has bound a name is not followed.
      ForEachPart(*way, [&](const Pattern& part) {
        if (SlotOf(part) >= 0 && !frame[SlotOf(part)]) frame[SlotOf(part)] = sketch_.Opaque();
      });
      any = terms_.Or(any, MatchArg(*way, datum, node, index, frame));
    }
    return any;
  }
  if (const auto* list = pattern.As<ListPattern>()) {
    const bool is_opaque = sketch_.IsOpaque(datum);
    if (!is_opaque && (!datum.Is(Kind::kList) || datum.list().size() != list->items.size()))
      return Terms::kFalse;
    Term all = is_opaque ? maybe() : Terms::kTrue;
    for (size_t i = 0; i < list->items.size(); ++i) {
      const Datum item = is_opaque ? sketch_.Opaque() : datum.list()[i];
      all = terms_.And(all, MatchArg(*list->items[i], item, node, index, frame));
    }
    return all;
  }
  const auto& literal = pattern.Get<LiteralPattern>();
  if (literal.approximate) return maybe();
  if (literal.value.is_none() && !sketch_.IsOpaque(datum)) return Terms::Truth(datum.is_none());
  const bool is_from_end = sketch_[node].op->args[index].axis_rank != nullptr &&
                           literal.value.Is(Kind::kInt) && literal.value.as_int() < 0;
  if (!is_from_end) return equals(literal.value);
  return equals(Datum::Int(literal.value.as_int() + AxisRank(node, index).value_or(0)));
}

}  // namespace graft::prove::sizes
