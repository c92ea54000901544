// Words for the places at which the graph has an extra, a missing or a different node.
#include "tools/describe/describe.h"
#include "tools/describe/patterns.h"
#include "tools/explain/reasons.h"

namespace graft::explain {
namespace {

// "Where(_, _, …, ..)", with the dots at the operand that `use` is.
std::string CallAround(const Graph& graph, UseId use, std::string_view inside, bool is_optional) {
  std::string text = Cat(graph.op(graph.use(use).user).name, is_optional ? "?(" : "(");
  for (uint32_t i = 0; i < graph.operand_index(use); ++i) text += "_, ";
  return Cat(text, inside, ", ..)");
}

Diagnosis Extra(const Graph& graph, const Edit& edit) {
  Diagnosis out;
  out.span = edit.pattern->span;
  const auto nodes = edit.StandIns(graph);
  out.at_fault = {edit.value};
  for (const UseId use : std::span(edit.way).first(edit.way.size() - 1))
    out.at_fault.push_back(graph.use(use).value);
  out.gist = Cat("extra ", Join(nodes, " ", [&](NodeId node) { return graph.op(node).name; }));
  out.message = ExtraNodesBetween(graph, edit.way, edit.use);
  if (!std::ranges::all_of(nodes, [&](NodeId node) { return graph.op(node).declared(); }))
    return out;

  // A chain goes through first operands only.
  const bool is_chain =
      std::ranges::all_of(edit.way, [&](UseId use) { return graph.operand_index(use) == 0; });
  std::string call = "…";
  for (size_t i = edit.way.size(); i-- > 0;) call = CallAround(graph, edit.way[i], call, is_chain);
  out.hint = Cat("if the rule holds there too, `", is_chain ? "" : "… | ", call,
                 "` matches with and without ", nodes.size() == 1 ? "such a node" : "such nodes");
  return out;
}

Diagnosis Missing(const Graph& graph, const Edit& edit) {
  const std::string wanted = NameTopOperators(*edit.pattern);
  const std::vector<OpPattern>& ops = edit.pattern->Get<CallPattern>().ops;
  Diagnosis out;
  out.span = edit.pattern->span;
  out.at_fault = {edit.value};
  out.gist = "missing";
  out.message = Cat("the pattern's ", wanted, " is missing between ", Describe(graph, edit.value),
                    " and ", graph.Describe(graph.use(edit.use).user));
  if (edit.through_first_operand && ops.size() == 1)
    out.hint = Cat("if the rule holds there too, `", wanted, "?(…)` matches with and without it");
  return out;
}

Diagnosis Different(const AttemptState& state, const Edit& edit) {
  Diagnosis out = ExplainPattern(state, {{.kind = Mismatch::Kind::kOperator,
                                          .pattern = edit.pattern,
                                          .value = edit.value,
                                          .use = edit.use}});
  const Graph& graph = state.facts.graph();
  const NodeId node = graph.value(edit.value).producer;
  // The operator may be the right one, but undeclared, or at another output.
  if (out.reason != Reason::kOperator || edit.pattern->Get<CallPattern>().Find(graph.op(node)))
    return out;
  out.gist = Cat("different ", out.gist);
  out.message =
      Cat(graph.Describe(node), " stands where the pattern has ", NameTopOperators(*edit.pattern));
  out.span = edit.pattern->span;
  return out;
}

}  // namespace

std::string ExtraNodesBetween(const Graph& graph, std::span<const UseId> way, UseId use) {
  std::vector<std::string> nodes;
  for (const UseId step : way) nodes.insert(nodes.begin(), graph.Describe(graph.use(step).user));
  const std::string last = nodes.back();
  nodes.pop_back();
  return Cat(nodes.empty() ? Cat("an extra ", last, " lies")
                           : Cat("the extra nodes ", Join(nodes), " and ", last, " lie"),
             " between ", Describe(graph, graph.use(way.back()).value), " and ",
             graph.Describe(graph.use(use).user));
}

Diagnosis ExplainEdit(const AttemptState& state, const Edit& edit) {
  if (edit.kind == Edit::Kind::kDifferent) return Different(state, edit);
  const Graph& graph = state.facts.graph();
  return edit.kind == Edit::Kind::kExtra ? Extra(graph, edit) : Missing(graph, edit);
}

}  // namespace graft::explain
