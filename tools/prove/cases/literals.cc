#include "tools/prove/cases/literals.h"

#include <cmath>

#include "tools/prove/symbolic/operators.h"
#include "tools/prove/symbolic/step.h"
#include "tools/verify/rule_summary.h"

namespace graft::prove {

Literals::Literals(const Rule& rule) {
  for (const Pattern* root : RootsOf(rule)) Read(*root, false);
  for (const Clause& clause : rule.clauses) {
    if (const auto* let = clause.As<LetClause>()) Read(*let->value, true);
    const auto* where = clause.As<WhereClause>();
    if (where == nullptr) continue;
    const auto* all = where->condition->As<AndExpr>();
    for (const Expr* part : all != nullptr ? all->operands : std::vector{where->condition})
      Read(*part, !part->Is<NotExpr>());
  }
  for (const Replacement& replacement : rule.replacements) Read(*replacement.expr, true);
  std::ranges::sort(tested);
  tested.erase(std::unique(tested.begin(), tested.end()), tested.end());
  for (int tag = 67; tag < 128; tag += 2) {
    const auto is_near = [tag](double number) { return std::abs(number - tag) < 2; };
    if (std::ranges::none_of(matched, is_near) && std::ranges::none_of(integers, is_near))
      tags.push_back(tag);
  }
}

void Literals::Read(const Pattern& pattern, bool is_test) {
  ForEachPart(pattern, [&](const Pattern& part) {
    if (const auto* literal = part.As<LiteralPattern>()) {
      AddMagnitudes(literal->value, integers);
      has_boolean |= !is_test && literal->value.Is(Datum::Kind::kBool);
      has_approximate |= literal->approximate;
      if (literal->value.is_number()) matched.push_back(literal->value.as_double());
      if (literal->value.is_number() && is_test) tested.push_back(literal->value.as_double());
    }
    const auto* node = part.As<NodePattern>();
    if (node == nullptr || node->ops.empty()) return;
    const auto add_structural = [&](const Pattern& argument) {
      ForEachPart(argument, [&](const Pattern& item) {
        if (const auto* literal = item.As<LiteralPattern>())
          AddMagnitudes(literal->value, structural);
      });
    };
    const OpDef& op = *node->ops[0].op;
    for (const auto& [index, argument] : node->ops[0].named) {
      if (index < op.num_operands ? IsStructural(op, index)
                                  : op.args[index].kind != ArgKind::kFloat)
        add_structural(*argument);
    }
    for (int i = 0; i < std::min<int>(op.num_operands, node->operands.size()); ++i) {
      if (node->operands[i]->Is<LiteralPattern>() && IsStructural(op, i))
        add_structural(*node->operands[i]);
    }
  });
}

void Literals::Read(const Expr& expr, bool may_enable) {
  verify::Walk(expr, [&](const Expr& part, const verify::CallPath&) {
    if (const Datum* literal = part.literal()) AddMagnitudes(*literal, integers);
    if (const auto* test = part.As<MatchesExpr>()) Read(*test->pattern, may_enable);
  });
}

}  // namespace graft::prove
