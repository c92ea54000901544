// A rule with one of its conditions changed, and tests that run it in the rule's place.
#pragma once

#include <deque>
#include <vector>

#include "dsl/sema/loader.h"

namespace graft::verify {

// Returns the rule's conditions: the parts of its `where` clauses that `and` joins.
std::vector<const Expr*> ConditionsOf(const Rule& rule);

class RuleVariants {
 public:
  // `condition` is one of ConditionsOf(rule).
  RuleVariants(const Program& program, const Rule& rule, const Expr& condition);
  RuleVariants(const RuleVariants&) = delete;
  RuleVariants& operator=(const RuleVariants&) = delete;

  // Returns the rule that fires only where the condition is false or unknown.
  const Rule& opposite() const { return opposite_; }
  // Returns the test, with the rule applied without its condition. It is valid as long as this is.
  TestCase WithoutCondition(TestCase test);

 private:
  Rule With(const Expr& condition, const Expr& substitute);
  void Substitute(std::vector<Group::Member>& members);

  const Rule& rule_;
  std::deque<Expr> exprs_;
  std::deque<std::vector<Group::Member>> lists_;
  std::deque<Group> groups_;
  std::deque<Pipeline> pipelines_;
  Rule without_;
  Rule opposite_;
};

}  // namespace graft::verify
