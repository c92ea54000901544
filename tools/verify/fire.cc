#include "tools/verify/fire.h"

#include "engine/eval/interpreter.h"
#include "engine/ir/equality.h"
#include "engine/run/session.h"
#include "tools/verify/cut.h"

namespace graft::verify {
namespace {

using Kind = Expr::Kind;

void Abandon(const Target& target, Frame& frame) {
  if (target.slot >= 0) frame[target.slot] = Datum::Unknown("its `let` failed");
  for (const Target& item : target.items) Abandon(item, frame);
}

// The share of the items on which two values agree.
double Agreement(const Datum& a, const Datum& b) {
  if (!a.Is(Datum::Kind::kList) || !b.Is(Datum::Kind::kList) || a.list().empty())
    return EqualByValue(a, b).value_or(false) ? 1 : 0;
  if (a.list().size() != b.list().size()) return 0;
  double sum = 1;
  for (size_t i = 0; i < a.list().size(); ++i) sum += Agreement(a.list()[i], b.list()[i]);
  return sum / static_cast<double>(a.list().size() + 1);
}

// Gives partial credit to conditions, so that a search can tell when it gets nearer.
struct Grader {
  const Registry& registry;
  Facts& facts;
  Builder& builder;
  int version;
  const Expr* first_failure = nullptr;

  Datum Evaluate(const Expr& expr, Frame& frame) {
    return Interpreter(facts, frame, version, &builder).Evaluate(expr);
  }

  // 1 if it holds.
  double Grade(const Expr& expr, Frame& frame) {
    double grade = 0;
    if (expr.kind == Kind::kAnd) {
      for (const Expr* child : expr.children) grade += Grade(*child, frame);
      return grade / static_cast<double>(expr.children.size());
    }
    if (Evaluate(expr, frame).is_true()) return 1;
    if (first_failure == nullptr) first_failure = &expr;
    if (expr.kind == Kind::kOr) {
      for (const Expr* child : expr.children) grade = std::max(grade, Grade(*child, frame));
    } else if (expr.kind == Kind::kApply) {
      Frame inner(expr.defined->frame_size);
      for (size_t i = 0; i < expr.children.size(); ++i)
        inner[i] = Evaluate(*expr.children[i], frame);
      grade = Grade(*expr.defined->body, inner);
    } else if (expr.kind == Kind::kCall && expr.function == registry.FindFunction("==")) {
      grade = Agreement(Evaluate(*expr.children[0], frame), Evaluate(*expr.children[1], frame));
    } else if (expr.kind == Kind::kCall && expr.function == registry.FindFunction("all")) {
      const Datum items = Evaluate(*expr.children[0], frame);
      if (items.Is(Datum::Kind::kList))
        grade = Agreement(items, Datum::Of(Datum::List(items.list().size(), Datum::Bool(true))));
    }
    return 0.9 * grade;
  }

  double Grade(std::span<const Clause> clauses, Frame frame) {
    double progress = 1;
    for (const Clause& clause : clauses) {
      if (clause.kind == Clause::Kind::kWhere) {
        progress += Grade(*clause.expr, frame);
        continue;
      }
      const Datum datum = Evaluate(*clause.expr, frame);
      if (!datum.is_unknown() &&
          Interpreter(facts, frame, version, &builder).Bind(clause.target, datum)) {
        progress += 1;
        continue;
      }
      if (first_failure == nullptr) first_failure = clause.expr;
      Abandon(clause.target, frame);
    }
    return progress;
  }
};

std::string WhyRefused(const Transform& rule, const Sample& sample, int root) {
  Graph graph = ToGraph(sample);
  Session session(graph, {});
  session.Try(rule, NodeId(root));
  const RewriteReport report = session.Report();
  return report.rules.empty() ? "the replacement was unknown, or changed nothing"
                              : Cat("the rewrite was refused at ", report.rules[0].first_refusal);
}

}  // namespace

std::optional<Graph> Rewritten(const Transform& rule, const Sample& sample, int root) {
  Graph graph = ToGraph(sample);
  const bool fired = Session(graph, {}).Try(rule, NodeId(root));
  return fired ? std::optional(std::move(graph)) : std::nullopt;
}

Miss WhyNot(const Clues& clues, const Sample& sample, int root) {
  Rule patterns = clues.transform.rule;
  patterns.clauses.resize(patterns.clauses_before_use_check);
  const auto rest = std::span(clues.transform.rule.clauses).subspan(patterns.clauses.size());

  Graph graph = ToGraph(sample);
  Facts facts(graph);
  Builder builder(facts);
  Frame frame;
  Binder binder(facts, frame, &builder);
  const int version = graph.VersionOf(*sample.dialect, Graph::kMain);
  Miss best = {0, "no graph that was built matched the pattern"};
  graph.Begin();
  builder.Start(Graph::kMain, root);
  int matches = 0;
  binder.Search(patterns, NodeId(root), version, [&] {
    Grader grader = {clues.registry, facts, builder, version};
    const double progress = grader.Grade(rest, frame);
    if (progress > best.progress) {
      const Expr* failure = grader.first_failure;
      best = {progress, failure == nullptr ? WhyRefused(clues.transform, sample, root)
                                           : Cat("no graph was found that satisfies `",
                                                 failure->span.text(), '`')};
    }
    return ++matches == 4;
  });
  return best;
}

std::vector<Case> SitesIn(const Clues& clues, std::span<const Sample> tests) {
  std::vector<Case> sites;
  for (const Sample& test : tests) {
    for (Case whole = {test}; whole.root < test.nodes.size(); ++whole.root) {
      const double progress = WhyNot(clues, test, whole.root).progress;
      if (progress == 0) continue;
      // Further roots and conditions on users may need the rest.
      const Case part = *WithOutputs(whole, RootResults(whole));
      const bool suffices = WhyNot(clues, part.sample, part.root).progress == progress &&
                            Rewritten(clues.transform, part.sample, part.root).has_value() ==
                                Rewritten(clues.transform, test, whole.root).has_value();
      sites.push_back(suffices ? part : whole);
    }
  }
  return sites;
}

std::set<int> AlternativesIn(const Clues& clues, const Sample& sample) {
  std::set<int> found;
  Graph graph = ToGraph(sample);
  Facts facts(graph);
  for (const auto& [place, index] : clues.alternative_of) {
    const auto [pattern, op] = place;
    if (pattern->kind == Pattern::Kind::kLiteral || pattern->kind == Pattern::Kind::kList) continue;
    for (uint32_t node = 0; !found.contains(index) && node < sample.nodes.size(); ++node) {
      if (op != nullptr && sample.nodes[node].op != op) continue;
      Frame frame(clues.transform.rule.frame_size);
      if (Binder(facts, frame).Test(*pattern, graph.output(NodeId(node), 0)) == true)
        found.insert(index);
    }
  }
  return found;
}

}  // namespace graft::verify
