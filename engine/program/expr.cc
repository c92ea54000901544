#include "engine/program/expr.h"

namespace graft {

absl::InlinedVector<const Expr*, 4> ChildrenOf(const Expr& expr) {
  absl::InlinedVector<const Expr*, 4> children;
  const auto add_items = [&](const std::vector<ListItem>& items) {
    for (const ListItem& item : items) children.push_back(item.value);
  };
  const auto add_arguments = [&](const NewNodeExpr& node) {
    add_items(node.operands);
    for (const NewNodeExpr::Named& named : node.named) children.push_back(named.value);
  };
  expr.Visit(
      [](const LiteralExpr&) {}, [](const VariableExpr&) {}, [](const ArgExpr&) {},
      [](const HasArgExpr&) {}, [](const OutputCountExpr&) {},
      [&](const ListExpr& list) { add_items(list.items); },
      [&](const ComprehensionExpr& list) {
        children = {list.item.value};
        if (list.from) children.push_back(list.from->first);
        for (const ComprehensionExpr::Step& step : list.steps) {
          children.push_back(
              step.Visit([](const ComprehensionExpr::For& loop) { return loop.source; },
                         [](const ComprehensionExpr::Filter& filter) { return filter.condition; }));
        }
      },
      [&](const IfExpr& choice) { children = {choice.condition, choice.if_true, choice.if_false}; },
      [&](const LogicExpr& logic) {
        children.assign(logic.operands.begin(), logic.operands.end());
      },
      [&](const NotExpr& negation) { children = {negation.operand}; },
      [&](const OrElseExpr& choice) { children = {choice.value, choice.fallback}; },
      [&](const IsNoneExpr& test) { children = {test.operand}; },
      [&](const SameValueExpr& test) { children = {test.left, test.right}; },
      [&](const MatchesExpr& test) { children = {test.subject}; },
      [&](const FieldExpr& field) { children = {field.subject}; },
      [&](const HookExpr& call) { children.assign(call.args.begin(), call.args.end()); },
      [&](const ApplyExpr& call) { children.assign(call.args.begin(), call.args.end()); },
      [&](const BuildExpr& build) { add_arguments(build); },
      [&](const RebuildExpr& rebuild) {
        children = {rebuild.base};
        add_arguments(rebuild);
      });
  return children;
}

}  // namespace graft
