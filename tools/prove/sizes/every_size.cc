#include "tools/prove/sizes/every_size.h"

#include "tools/prove/sizes/suspects.h"

namespace graft::prove::sizes {
namespace {

constexpr int64_t kStepsPerCase = 1'000'000;
constexpr int64_t kEffortPerCase = 3;
constexpr int64_t kEffortPerPulse = 1000;

// Returns a truth from which it follows that two terms are equal: that they are made in the same
// way of equal parts. Those mostly belong to one axis each, and so make short questions.
Term AlikeInParts(Terms& terms, Term a, Term b) {
  const Terms::Node& first = terms[a];
  const Terms::Node& second = terms[b];
  if (a == b || first.kind != Terms::Kind::kFunction || second.kind != Terms::Kind::kFunction ||
      first.detail != second.detail || first.arguments.size() != second.arguments.size())
    return terms.Equal(a, b);
  Sizes each;
  for (size_t i = 0; i < first.arguments.size(); ++i)
    each.push_back(AlikeInParts(terms, first.arguments[i], second.arguments[i]));
  return terms.And(each);
}

}  // namespace

struct EverySize::Case {
  Sketch& sketch;
  PatternBuilder& builder;
  Evaluation& evaluation;
  Frame& frame;
  ValueId root;
  std::vector<std::pair<ValueId, ValueId>> swaps;
  Term doubt = Terms::kTrue;  // Where the case may be wrong, once it has failed.
};

EverySize::EverySize(const verify::RuleSummary& summary, const verify::Sample& like,
                     absl::FunctionRef<void()> pulse)
    : summary_(summary),
      empty_{like.catalog, like.dialect, like.versions},
      graph_(verify::ToGraph(empty_)),
      facts_(graph_),
      kinds_(summary.rule, graph_),
      pulse_(pulse),
      terms_(1e-13L),
      solver_(terms_) {}

EverySize::Result EverySize::Prove(const Extent& extent, int64_t most_effort,
                                   std::span<const double> tags) {
  const Rule& rule = summary_.rule;
  // Such a rule's first root need not mean what its declaration says.
  if (rule.as_written) return {.obstacle = "it is `as_written`"};
  const int version =
      graph_.VersionOf(rule.target != nullptr ? *rule.target : graph_.dialect(), Graph::kMain);
  const int64_t deadline = effort() + most_effort;
  int64_t next_pulse = 0;
  Result result;
  Odometer choices;
  do {
    effort_ += kEffortPerCase;
    if (effort() > deadline) return {.obstacle = "it takes too long"};
    if (effort() >= next_pulse) {
      next_pulse = effort() + kEffortPerPulse;
      pulse_();
    }
    terms_.Restart(kStepsPerCase);
    facts_.budget().Renew();
    Sketch sketch(terms_, choices, facts_);
    Frame frame(rule.frame_size);
    Evaluation evaluation(sketch, Evaluation::kAsRule, version);
    PatternBuilder builder(sketch, extent, summary_, kinds_, evaluation, frame);
    Case one = {sketch, builder, evaluation, frame, builder.BuildRoot(*rule.pattern)};
    bool fires = MeetClauses(one);
    for (size_t i = 0; fires && i < rule.replacements.size(); ++i) {
      const size_t earlier = one.swaps.size();
      Replace(one, rule.replacements[i]);
      fires = one.swaps.size() > earlier;
    }
    for (size_t i = 0; fires && i < one.swaps.size() && !sketch.has_ended(); ++i)
      Compare(one, sketch[one.swaps[i].first], sketch[one.swaps[i].second]);
    if (!terms_.failure().empty() || facts_.budget().exhausted())
      return {.obstacle = "its terms grow too large"};
    // What cannot happen needs no proof.
    if (!sketch.obstacle().empty() && !Follows(sketch, Terms::kTrue, Terms::kFalse)) {
      return {.obstacle = sketch.obstacle(),
              .suspects =
                  Suspects({sketch, builder.nodes(), one.root, empty_, tags}, solver_, one.doubt)};
    }
    result.fired += fires && !sketch.has_ended();
    result.has_lists |= builder.has_lists();
    result.has_axes |= builder.has_axes();
  } while (choices.Advance());
  result.is_proved = true;
  return result;
}

// Each operand of an `or` gets a case of its own, in which the axes can be taken one at a time.
void EverySize::Require(Case& one, const Expr& condition) {
  if (one.sketch.has_ended()) return;
  if (const auto* all = condition.As<AndExpr>()) {
    for (const Expr* part : all->operands) Require(one, *part);
  } else if (const auto* any = condition.As<OrExpr>()) {
    Require(one, *one.sketch.choices.OneOf(any->operands));
  } else {
    one.sketch.Assume(one.evaluation.Holds(condition, one.frame));
  }
}

bool EverySize::MeetClauses(Case& one) {
  for (const Clause& clause : summary_.rule.clauses) {
    if (one.sketch.has_ended()) break;
    clause.Visit([&](const WhereClause& where) { Require(one, *where.condition); },
                 [&](const LetClause& let) {
                   const Datum value = one.evaluation.ValueOf(*let.value, one.frame);
                   if (value.is_unknown() || !one.evaluation.Bind(let.target, value, one.frame))
                     one.sketch.Drop();
                 },
                 [&](const AlsoClause& also) { one.builder.BuildRoot(*also.pattern); });
  }
  return !one.sketch.has_ended();
}

// Adds no swap if the rule does not fire.
void EverySize::Replace(Case& one, const Replacement& replacement) {
  Sketch& sketch = one.sketch;
  const NodeId node =
      replacement.slot < 0 ? sketch[one.root].producer : one.frame[replacement.slot]->node();
  if (!node) return sketch.GiveUp("its root is no node");
  const std::vector<ValueId> outputs = sketch[node].outputs;
  const size_t own =
      replacement.slot < 0 ? sketch[one.root].output : std::max(replacement.output, 0);
  if (own >= outputs.size()) return;
  sketch.expected = sketch[outputs[own]].shape;
  const Datum result = one.evaluation.ValueOf(*replacement.expr, one.frame);
  if (result.is_unknown()) return;
  const Datum::List results = one.evaluation.Results(result);
  const bool is_all =
      result.Is(Datum::Kind::kList) && !results[0].Is(Datum::Kind::kList) && replacement.output < 0;
  std::vector<std::pair<ValueId, ValueId>> swaps;
  for (size_t i = 0; i < std::min(results.size(), outputs.size()); ++i) {
    const ValueId before = outputs[is_all ? i : own];
    const bool stays = is_all && results[i].is_none();
    swaps.emplace_back(
        before, stays ? before : one.evaluation.Materialize(results[i], sketch[before].dtype));
    if (!swaps.back().second) return;
  }
  std::ranges::copy(swaps, std::back_inserter(one.swaps));
}

bool EverySize::Follows(Sketch& sketch, Term premise, Term goal) {
  if (goal == Terms::kTrue) return true;
  goal = sketch.Simplified(goal);
  return goal == Terms::kTrue ||
         solver_.Follows(sketch.Simplified(terms_.And(sketch.given(), premise)), goal)
             .value_or(false);
}

void EverySize::Compare(Case& one, const Block& before, const Block& after) {
  Sketch& sketch = one.sketch;
  const auto fail = [&](Term doubt, std::string_view why) {
    one.doubt = doubt;
    sketch.GiveUp(why);
  };
  // The engine refuses a result of another rank, if it knows that.
  if (before.rank() != after.rank()) {
    const bool is_new = after.producer && sketch[after.producer].is_new;
    return is_new ? sketch.GiveUp("the result has another rank") : sketch.Drop();
  }
  if (!Follows(sketch, Terms::kTrue, after.is_defined))
    return fail(terms_.Not(after.is_defined), "a new node may be unable to run");
  const Term keeps_shape = sketch.Equal(before.shape, after.shape);
  if (!Follows(sketch, Terms::kTrue, keeps_shape))
    return fail(terms_.Not(keeps_shape), "the result may have another shape");

  if (before.in_order || after.in_order) {
    const Term offset = sketch.Fresh(DType::kU64);
    if (sketch.Simplified(sketch.InOrder(before, offset)) ==
        sketch.Simplified(sketch.InOrder(after, offset)))
      return;
  }
  Sizes index;
  Term is_inside = Terms::kTrue;
  for (const Term size : before.shape) {
    index.push_back(sketch.IsOne(size) ? sketch.Of(0) : sketch.Fresh(DType::kU64));
    is_inside = terms_.And(is_inside, terms_.Less(index.back(), size));
  }
  const Term is_same = AlikeInParts(terms_, sketch.Simplified(sketch.At(before, index)),
                                    sketch.Simplified(sketch.At(after, index)));
  if (!Follows(sketch, is_inside, is_same))
    fail(terms_.And(is_inside, terms_.Not(is_same)), "an element may come from another place");
}

}  // namespace graft::prove::sizes
