// Why a rule does not fire although its patterns have matched so far.
#include "engine/ir/equality.h"
#include "tools/describe/describe.h"
#include "tools/describe/patterns.h"
#include "tools/explain/reasons.h"

namespace graft::explain {
namespace {

// Returns a node below `anchor` that might be the clause's further root if it were declared.
NodeId UndeclaredSibling(const Graph& graph, const AlsoClause& clause, const Datum& anchor) {
  std::vector<ValueId> level = {ValueIn(graph, anchor)};
  absl::flat_hash_set<NodeId> seen;
  for (int depth = 0; depth < clause.depth; ++depth) {
    for (const ValueId value : std::exchange(level, {})) {
      if (!value) continue;
      for (const NodeId user : graph.users(value)) {
        if (IsUndeclaredNamesake(*clause.pattern, graph.op(user))) return user;
        if (std::ranges::count(clause.ops, &graph.op(user)) == 0 || !seen.insert(user).second)
          continue;
        for (const ValueId output : graph.outputs(user)) level.push_back(output);
      }
    }
  }
  return {};
}

void NoFurtherRoot(const AttemptState& state, const AlsoClause& clause, Diagnosis& out) {
  const Graph& graph = state.facts.graph();
  const Datum anchor = state.frame[clause.anchor].value_or(Datum());
  out.span = SpanOfCall(*clause.pattern);
  if (const NodeId sibling = UndeclaredSibling(graph, clause, anchor))
    return ExplainUndeclared(graph, sibling, out);
  out.reason = Reason::kNoSibling;
  out.message =
      Cat("no other ", NameTopOperators(*clause.pattern), " follows ", Describe(graph, anchor));
}

// "is also used by Neg `n`". The gist is the kind of user.
std::string DescribeUse(const Graph& graph, UseId use, Diagnosis& diagnosis) {
  const NodeId user = graph.use(use).user;
  const RegionId region = graph.value(graph.use(use).value).region;
  const NodeId outer = graph.AncestorIn(region, user);
  if (graph.IsExit(outer)) {
    diagnosis.gist = "output";
    return region == Graph::kMain ? "a graph output" : "an output of its subgraph or function";
  }
  diagnosis.gist = graph.op(outer).name;
  if (graph.node(outer).num_outputs > 0) diagnosis.at_fault.push_back(graph.output(outer, 0));
  return Cat(outer == user ? "used by " : "captured by a subgraph of ", graph.Describe(outer));
}

// Whether the rule replaces the node that `call` matches, or one below it.
bool ReplacesAtOrBelow(const Rule& rule, const Pattern& call) {
  bool found = false;
  ForEachPart(rule, [&](const Pattern& part) {
    const auto* named = part.As<NamedPattern>();
    if (named == nullptr ||
        std::ranges::count(rule.replacements, named->slot, &Replacement::slot) == 0)
      return;
    found |= named->node == &call ||
             (part.span.file == call.span.file && part.span.begin >= call.span.begin &&
              part.span.end <= call.span.end);
  });
  return found;
}

void StrayUse(const AttemptState& state, const Mismatch& mismatch, Diagnosis& out) {
  const Graph& graph = state.facts.graph();
  out.reason = Reason::kOtherUse;
  out.message =
      Cat(Describe(graph, mismatch.value), " is also ", DescribeUse(graph, mismatch.use, out));
  if (std::ranges::count(state.matched, graph.use(mismatch.use).user, &Matched::node) > 0) {
    out.notes.push_back(
        {Cat("the pattern does not spell out that it is ", Describe(graph, mismatch.use))});
  }
  if (ReplacesAtOrBelow(state.rule, *mismatch.pattern)) {
    out.notes.push_back(
        {"the rule replaces this node or one that feeds it, which would change "
         "what that use sees, so `shared` cannot help"});
  } else {
    out.hint = "`shared` before the operator allows other uses; the node then stays for them";
  }
}

Span SpanOfReplacements(const Rule& rule) {
  return rule.replacements.empty() ? rule.pattern->span : rule.replacements[0].expr->span;
}

}  // namespace

Diagnosis ExplainMatch(const AttemptState& state, const Mismatch& mismatch) {
  const Graph& graph = state.facts.graph();
  const Rule& rule = state.rule;
  Diagnosis out;
  out.span = mismatch.pattern != nullptr ? mismatch.pattern->span : SpanOfReplacements(rule);
  switch (mismatch.kind) {
    case Mismatch::Kind::kClause: {
      const Clause& clause = rule.clauses[mismatch.index];
      const auto* let = clause.As<LetClause>();
      if (let == nullptr) return ExplainExpression(state, *clause.Get<WhereClause>().condition);
      return ExplainExpression(state, *let->value, let->target.unpacks ? &let->target : nullptr);
    }
    case Mismatch::Kind::kNoResult:
      return ExplainExpression(state, *rule.replacements[mismatch.index].expr);
    case Mismatch::Kind::kNoFurtherRoot:
      NoFurtherRoot(state, rule.clauses[mismatch.index].Get<AlsoClause>(), out);
      break;
    case Mismatch::Kind::kStrayUse:
      StrayUse(state, mismatch, out);
      break;
    case Mismatch::Kind::kQuantized:
      out.reason = Reason::kQuantized;
      out.message =
          Cat(Describe(graph, mismatch.value), " is quantized, and rules skip such tensors");
      out.hint = "if the rule holds for the stored integers too, give it the option `(quantized)`";
      out.at_fault = {mismatch.value};
      break;
    case Mismatch::Kind::kOtherOutput:
      out.reason = Reason::kOtherOutput;
      out.span = SpanOfCall(*rule.pattern);
      out.message = Cat("output ", graph.output_index(mismatch.value), " of ",
                        graph.Describe(graph.value(mismatch.value).producer), " is ",
                        DescribeUse(graph, mismatch.use, out),
                        ", but the rule neither matches nor replaces it");
      break;
    default:
      GRAFT_ASSERT(mismatch.kind == Mismatch::Kind::kNoChange);
      out.reason = Reason::kNoChange;
      out.message = "the replacement is what is there already";
  }
  return out;
}

}  // namespace graft::explain
