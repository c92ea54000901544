#include "tools/verify/rule_variants.h"

namespace graft::verify {
namespace {

void AddConjuncts(const Expr& expr, std::vector<const Expr*>& conjuncts) {
  if (const auto* all = expr.As<AndExpr>()) {
    for (const Expr* operand : all->operands) AddConjuncts(*operand, conjuncts);
  } else {
    conjuncts.push_back(&expr);
  }
}

}  // namespace

std::vector<const Expr*> ConditionsOf(const Rule& rule) {
  std::vector<const Expr*> conditions;
  for (const Clause& clause : rule.clauses) {
    if (const auto* where = clause.As<WhereClause>()) AddConjuncts(*where->condition, conditions);
  }
  return conditions;
}

RuleVariants::RuleVariants(const Program& program, const Rule& rule, const Expr& condition)
    : rule_(rule) {
  const auto add = [&](auto form) -> const Expr& {
    return exprs_.emplace_back(Expr{{std::move(form)}, condition.span});
  };
  without_ = With(condition, add(LiteralExpr{Datum::Bool(true)}));
  const Expr& holds =
      add(CallExpr{{program.registry->FindFunction("provably"), "provably", {&condition}}});
  opposite_ = With(condition, add(NotExpr{&holds}));
}

Rule RuleVariants::With(const Expr& condition, const Expr& substitute) {
  Rule variant = rule_;
  for (Clause& clause : variant.clauses) {
    const auto* where = clause.As<WhereClause>();
    if (where == nullptr) continue;
    AndExpr all;
    AddConjuncts(*where->condition, all.operands);
    if (std::ranges::count(all.operands, &condition) == 0) continue;
    std::ranges::replace(all.operands, &condition, &substitute);
    clause = WhereClause{&exprs_.emplace_back(Expr{{std::move(all)}, where->condition->span})};
  }
  return variant;
}

void RuleVariants::Substitute(std::vector<Group::Member>& members) {
  for (Group::Member& member : members) {
    if (std::ranges::count(WithMembers(*member.transform), &rule_) == 0) continue;
    if (const auto* group = member.transform->As<Group>()) {
      Group& copy = groups_.emplace_back(*group);
      Substitute(copy.members);
      member.transform = &copy;
    } else if (const auto* pipeline = member.transform->As<Pipeline>()) {
      Pipeline& copy = pipelines_.emplace_back(*pipeline);
      for (Pipeline::Phase& phase : copy.phases) Substitute(phase.members);
      member.transform = &copy;
    } else if (member.transform == &rule_) {
      member.transform = &without_;
    }
  }
}

TestCase RuleVariants::WithoutCondition(TestCase test) {
  std::vector<Group::Member>& applied = lists_.emplace_back(test.apply.begin(), test.apply.end());
  Substitute(applied);
  test.apply = applied;
  return test;
}

}  // namespace graft::verify
