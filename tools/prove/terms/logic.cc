// Order and logic. Whatever is not plain from the form is left to the solver.
#include <algorithm>
#include <cmath>

#include "tools/prove/terms/terms.h"

namespace graft::prove {
namespace {

void SortUniquely(Terms::Arguments& terms) {
  std::ranges::sort(terms);
  terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
}

}  // namespace

Term Terms::Max(std::span<const Term> terms) {
  Arguments rest;
  std::vector<Term> choices;
  Number constant = -HUGE_VALL;
  const auto take = [&](Term term) {
    if (const std::optional<Number> value = ValueOf(term))
      constant = std::max(constant, *value);
    else if (nodes_[term.id].may_be_infinite)
      choices.push_back(term);
    else
      rest.push_back(term);
  };
  for (const Term term : terms) {
    if (nodes_[term.id].kind == Kind::kMax)
      std::ranges::for_each(nodes_[term.id].arguments, take);
    else
      take(term);
  }
  SortUniquely(rest);
  // Of a number and its negation, one is not negative.
  const bool has_opposites = std::ranges::any_of(
      rest, [&](Term term) { return std::ranges::binary_search(rest, Negate(term)); });
  const bool reaches_zero = has_opposites || std::ranges::any_of(rest, [this](Term term) {
                              return nodes_[term.id].is_not_negative;
                            });
  if (constant == HUGE_VALL) return Constant(constant);
  if (rest.empty() || (std::isfinite(constant) && (constant > 0 || !reaches_zero)))
    rest.push_back(Constant(constant));
  SortUniquely(rest);
  Term result = rest.size() == 1 ? rest[0] : Intern({Kind::kMax, rest, has_opposites});
  for (const Term choice : choices)
    result = *InBranches(choice, result, [this](Term a, Term b) { return Max(a, b); });
  return result;
}

Term Terms::Abs(Term a) { return nodes_[a.id].is_not_negative ? a : Max(a, Negate(a)); }

Term Terms::Choice(Term condition, Term a, Term b) {
  if (condition == kTrue || a == b) return a;
  if (condition == kFalse) return b;
  if (nodes_[a.id].is_truth) return Or(And(condition, a), And(Not(condition), b));
  const Node& node = nodes_[condition.id];
  if (node.kind == Kind::kNot) return Choice(node.arguments[0], b, a);
  if (node.kind == Kind::kZero && nodes_[a.id].is_whole && nodes_[b.id].is_whole &&
      condition == Equal(a, b))
    return b;
  return Intern({Kind::kChoice, {condition, a, b}});
}

Term Terms::Less(Term a, Term b) {
  if (const auto split = InBranches(a, b, [this](Term x, Term y) { return Less(x, y); }))
    return *split;
  if (SignOfInfinity(a) != 0 || SignOfInfinity(b) != 0)
    return Truth(SignOfInfinity(a) < SignOfInfinity(b));
  if (ValueOf(a) && ValueOf(b)) return Truth(*ValueOf(a) < *ValueOf(b));
  for (const bool is_first : {true, false}) {
    const Node& node = nodes_[(is_first ? a : b).id];
    if (!ValueOf(is_first ? b : a)) continue;
    if (node.kind == Kind::kSum && node.sum.size() == 1 && node.sum[0].factor == -1)
      return Less(Negate(b), Negate(a));
    if (node.kind != Kind::kChoice || !ValueOf(node.arguments[1]) || !ValueOf(node.arguments[2]))
      continue;
    const auto with = [&](Term one) { return is_first ? Less(one, b) : Less(a, one); };
    return Choice(node.arguments[0], with(node.arguments[1]), with(node.arguments[2]));
  }
  // A bound on a maximum becomes one on each argument, so that only the relevant ones need count.
  for (const bool is_below : {true, false}) {
    const Node& node = nodes_[(is_below ? a : b).id];
    if (node.kind != Kind::kMax || !ValueOf(is_below ? b : a)) continue;
    Arguments each;
    for (const Term one : node.arguments)
      each.push_back(is_below ? Less(one, b) : Not(Less(a, one)));
    return is_below ? And(each) : Not(And(each));
  }
  const Term difference = Subtract(a, b);
  if (const std::optional<Number> value = ValueOf(difference)) return Truth(*value < 0);
  if (nodes_[difference.id].is_not_negative) return kFalse;
  if (nodes_[Negate(difference).id].is_positive) return kTrue;
  const bool keeps_scale = nodes_[difference.id].is_whole;
  const Number lead = std::abs(nodes_[difference.id].sum.back().factor);
  return Atom(Kind::kNegative, Scale(difference, keeps_scale ? 1 : 1 / lead));
}

Term Terms::Equal(Term a, Term b) {
  if (a == b) return kTrue;
  if (nodes_[a.id].is_truth) return Choice(a, b, Not(b));
  if (const auto split = InBranches(a, b, [this](Term x, Term y) { return Equal(x, y); }))
    return *split;
  if (SignOfInfinity(a) != 0 || SignOfInfinity(b) != 0) return kFalse;
  for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)}) {
    const Node& node = nodes_[one.id];
    if (node.kind != Kind::kMax || !node.is_not_negative || ValueOf(other) != 0) continue;
    Arguments each;
    for (const Term part : node.arguments) {
      const bool has_opposite = std::ranges::binary_search(node.arguments, Negate(part));
      each.push_back(has_opposite ? Equal(part, other) : Not(Less(other, part)));
    }
    return And(each);
  }
  if (ValueOf(a) && ValueOf(b)) return kFalse;
  const Term difference = Subtract(a, b);
  if (const std::optional<Number> value = ValueOf(difference)) return Truth(*value == 0);
  const Number lead = nodes_[difference.id].sum.back().factor;
  const bool keeps_scale = nodes_[difference.id].is_whole;
  const Term normal = Scale(difference, keeps_scale ? std::copysign(1.0L, lead) : 1 / lead);
  if (nodes_[normal.id].is_positive) return kFalse;
  // A product is zero where one of its factors is.
  if (const Node& node = nodes_[normal.id]; node.kind == Kind::kSum && node.sum.size() == 1) {
    Term any = kFalse;
    for (const auto& [atom, exponent] : monomials_[node.sum[0].monomial])
      any = Or(any, Equal(atom, Constant(0)));
    return any;
  }
  return Atom(Kind::kZero, normal);
}

Term Terms::Not(Term a) {
  if (!nodes_[a.id].is_truth) return Fail("a number stands for a truth"), kFalse;
  return nodes_[a.id].kind == Kind::kNot ? nodes_[a.id].arguments[0] : Intern({Kind::kNot, {a}});
}

Terms::Arguments Terms::Conjuncts(Term truth) const {
  if (truth == kTrue) return {};
  return nodes_[truth.id].kind == Kind::kAnd ? nodes_[truth.id].arguments : Arguments{truth};
}

Term Terms::And(std::span<const Term> truths) {
  Arguments all;
  for (const Term truth : truths) {
    if (truth == kFalse) return kFalse;
    std::ranges::copy(Conjuncts(truth), std::back_inserter(all));
  }
  SortUniquely(all);
  for (const Term truth : all) {
    const Node& node = nodes_[truth.id];
    if (node.kind == Kind::kNot && std::ranges::binary_search(all, node.arguments[0]))
      return kFalse;
  }
  // Beside a, "not both a and b" is "not b".
  const auto is_given = [&](Term truth) { return std::ranges::binary_search(all, truth); };
  for (Term& truth : all) {
    if (nodes_[truth.id].kind != Kind::kNot) continue;
    const Node& denied = nodes_[nodes_[truth.id].arguments[0].id];
    if (denied.kind != Kind::kAnd || std::ranges::none_of(denied.arguments, is_given)) continue;
    Arguments rest;
    std::ranges::remove_copy_if(denied.arguments, std::back_inserter(rest), is_given);
    truth = Not(And(rest));
    return And(all);
  }
  return all.empty() ? kTrue : all.size() == 1 ? all[0] : Intern({Kind::kAnd, std::move(all)});
}

}  // namespace graft::prove
