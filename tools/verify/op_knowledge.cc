#include "tools/verify/op_knowledge.h"

#include <cmath>

#include "engine/base/accepted.h"
#include "tools/verify/rule_summary.h"

namespace graft::verify {
namespace {

void AddString(std::vector<std::string>& strings, std::string_view text) {
  if (std::ranges::count(strings, text) == 0) strings.emplace_back(text);
}

void AddSpelled(std::vector<std::string>& strings, const Datum& literal) {
  if (literal.Is(Datum::Kind::kString)) AddString(strings, literal.text());
  if (!literal.Is(Datum::Kind::kList)) return;
  for (const Datum& item : literal.list()) AddSpelled(strings, item);
}

std::vector<const Expr*> ExpressionsOf(const OpDef& op) {
  std::vector<const Expr*> exprs = {op.result_shape, op.result_range, op.meaning};
  for (const ArgDef& arg : op.args) exprs.push_back(arg.default_value);
  for (const Requirement& requirement : op.requirements) exprs.push_back(requirement.condition);
  std::erase(exprs, nullptr);
  return exprs;
}

}  // namespace

OpKnowledge::Vocabulary& OpKnowledge::Known(const OpDef& op, int index) {
  const auto [entry, is_new] = vocabularies_.try_emplace({&op, index});
  if (!is_new) return entry->second;
  const auto add_all = [&strings = entry->second.strings](const Expr& expr) {
    Walk(expr, [&](const Expr& part, const CallPath&) {
      if (const Datum* literal = part.literal()) AddSpelled(strings, *literal);
    });
  };
  if (op.args[index].default_value != nullptr) add_all(*op.args[index].default_value);
  const auto add_compared = [&](const Expr& expr, const CallPath& path) {
    if (!AsCallOf(expr, "==") && !AsCallOf(expr, "!=") && !AsCallOf(expr, "in")) return;
    const std::vector<const Expr*>& sides = expr.Get<CallExpr>().args;
    CallPath rest = path;
    const auto* name = ArgumentOf(*sides[0], rest).As<ArgExpr>();
    if (name != nullptr && name->arg == index) add_all(*sides[1]);
  };
  for (const Expr* expr : ExpressionsOf(op)) Walk(*expr, add_compared);
  return entry->second;
}

void OpKnowledge::LearnStrings(const Sample& test) {
  for (const Sample::Node& node : test.nodes) {
    for (int i = 0; i < node.op->num_params(); ++i) {
      if (node.op->param(i).kind == ArgKind::kString)
        AddSpelled(Known(*node.op, node.op->num_operands + i).strings, node.params[i]);
    }
  }
}

void OpKnowledge::AskForStrings(SampleEvaluator& evaluator, const Sample::Node& node,
                                const absl::Status& status) {
  const OpDef& op = *node.op;
  for (int i = 0; op.hooks != nullptr && i < op.num_params(); ++i) {
    if (op.param(i).kind != ArgKind::kString) continue;
    Vocabulary& known = Known(op, op.num_operands + i);
    if (known.asked || !op.param(i).versions.Has(evaluator.VersionOf(op))) continue;
    Sample::Node question = node;
    question.params[i] = Datum::String(kNoSuchString);
    std::vector<std::string> accepted = AcceptedFor(status, op.param(i).name);
    if (accepted.empty()) accepted = AcceptedFor(evaluator.CheckTypes(question), op.param(i).name);
    for (const std::string& text : accepted) AddString(known.strings, text);
    known.asked = status.ok() || !accepted.empty();
  }
}

const std::vector<const OpDef*>& OpKnowledge::Unaries(const Sample& setting, bool bounded) {
  const auto [entry, is_new] = unaries_.try_emplace({setting.dialect, bounded});
  if (!is_new) return entry->second;
  const Tensor tensor = Tensor::Zeros(DType::kF32, {2, 3});
  Graph graph(setting.catalog, setting.dialect);
  Facts facts(graph);
  const ValueId input = graph.AddInput(Graph::kMain, "", tensor.type());
  for (const OpDef* op : setting.dialect->ops) {
    const std::vector<Datum> params(op->num_params());
    SampleEvaluator evaluator(
        {setting.catalog, setting.dialect, {}, {{ValueKind::kInput, tensor}}});
    if (!evaluator.AddNode({op, {0}, params}).ok() || evaluator.tensor(1).type() != tensor.type())
      continue;
    const Range range =
        facts.RangeOf(graph.output(graph.AddNode(Graph::kMain, *op, {&input, 1}, params, 1), 0));
    if (!bounded || std::isfinite(range.min) || std::isfinite(range.max))
      entry->second.push_back(op);
  }
  return entry->second;
}

}  // namespace graft::verify
