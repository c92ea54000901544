#include "tools/verify/fire.h"

#include "engine/eval/interpreter.h"
#include "engine/ir/equality.h"
#include "engine/run/session.h"
#include "tools/verify/cut.h"

namespace graft::verify {
namespace {

void Abandon(const BindTarget& target, Frame& frame) {
  if (target.slot >= 0) frame[target.slot] = Datum::Unknown("its `let` failed");
  for (const BindTarget& item : target.items) Abandon(item, frame);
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
    if (const auto* all = expr.As<AndExpr>()) {
      for (const Expr* operand : all->operands) grade += Grade(*operand, frame);
      return grade / static_cast<double>(all->operands.size());
    }
    if (Evaluate(expr, frame).is_true()) return 1;
    if (first_failure == nullptr) first_failure = &expr;
    if (const auto* any = expr.As<OrExpr>()) {
      for (const Expr* operand : any->operands) grade = std::max(grade, Grade(*operand, frame));
    } else if (const auto* call = expr.As<ApplyExpr>()) {
      Frame inner = Interpreter(facts, frame, version, &builder).FrameFor(*call);
      grade = Grade(*call->function->body, inner);
    } else if (const CallExpr* equal = AsCallOf(expr, "==")) {
      grade = Agreement(Evaluate(*equal->args[0], frame), Evaluate(*equal->args[1], frame));
    } else if (const CallExpr* all = AsCallOf(expr, "all")) {
      const Datum items = Evaluate(*all->args[0], frame);
      if (items.Is(Datum::Kind::kList))
        grade = Agreement(items, Datum::Of(Datum::List(items.list().size(), Datum::Bool(true))));
    }
    return 0.9 * grade;
  }

  double Grade(std::span<const Clause> clauses, Frame frame) {
    double progress = 1;
    for (const Clause& clause : clauses) {
      if (const auto* where = clause.As<WhereClause>()) {
        progress += Grade(*where->condition, frame);
        continue;
      }
      const auto& let = clause.Get<LetClause>();
      const Datum datum = Evaluate(*let.value, frame);
      if (!datum.is_unknown() &&
          Interpreter(facts, frame, version, &builder).Bind(let.target, datum)) {
        progress += 1;
        continue;
      }
      if (first_failure == nullptr) first_failure = let.value;
      Abandon(let.target, frame);
    }
    return progress;
  }
};

std::string RefusalOf(const Rule& rule, const Sample& sample, int root) {
  Graph graph = ToGraph(sample);
  Session session(graph, {});
  session.Try(rule, NodeId(root));
  const RewriteReport report = session.Report();
  return report.rules.empty() ? "" : report.rules[0].first_refusal;
}

}  // namespace

std::optional<Graph> Rewritten(const Rule& rule, const Sample& sample, int root) {
  Graph graph = ToGraph(sample);
  const bool fired = Session(graph, {}).Try(rule, NodeId(root));
  return fired ? std::optional(std::move(graph)) : std::nullopt;
}

NearMiss WhyNot(const RuleSummary& summary, const Sample& sample, int root) {
  Rule patterns = summary.rule;
  patterns.clauses.erase(patterns.clauses.begin() + patterns.clauses_before_use_check,
                         patterns.clauses.end());
  const auto rest = std::span(summary.rule.clauses).subspan(patterns.clauses.size());

  Graph graph = ToGraph(sample);
  Facts facts(graph);
  Builder builder(facts);
  Frame frame;
  Binder binder(facts, frame, &builder);
  const int version = graph.VersionOf(*sample.dialect, Graph::kMain);
  NearMiss best = {0, "no graph that was built matched the pattern"};
  const Transaction attempt(graph);
  builder.Start(Graph::kMain, root);
  int matches = 0;
  binder.Search(patterns, NodeId(root), version, [&] {
    Grader grader = {facts, builder, version};
    const double progress = grader.Grade(rest, frame);
    if (progress > best.progress) {
      const Expr* failure = grader.first_failure;
      best = {progress, "", failure == nullptr ? RefusalOf(summary.rule, sample, root) : ""};
      best.reason = failure != nullptr
                        ? Cat("no graph was found that satisfies `", failure->span.text(), '`')
                    : best.refusal.empty() ? "the replacement was unknown, or changed nothing"
                                           : Cat("the rewrite was refused at ", best.refusal);
    }
    return ++matches == 4;
  });
  return best;
}

std::vector<Case> SitesIn(const RuleSummary& summary, std::span<const Sample> tests) {
  std::vector<Case> sites;
  for (const Sample& test : tests) {
    for (Case whole = {test}; whole.root < test.nodes.size(); ++whole.root) {
      const double progress = WhyNot(summary, test, whole.root).progress;
      if (progress == 0) continue;
      // Further roots and conditions on users may need the rest.
      const Case part = *WithOutputs(whole, RootResults(whole));
      const bool suffices = WhyNot(summary, part.sample, part.root).progress == progress &&
                            Rewritten(summary.rule, part.sample, part.root).has_value() ==
                                Rewritten(summary.rule, test, whole.root).has_value();
      sites.push_back(suffices ? part : whole);
    }
  }
  return sites;
}

std::set<int> AlternativesIn(const RuleSummary& summary, const Sample& sample) {
  std::set<int> found;
  Graph graph = ToGraph(sample);
  Facts facts(graph);
  for (const auto& [place, index] : summary.alternative_of) {
    const auto [pattern, op] = place;
    if (pattern->Is<LiteralPattern, ListPattern>()) continue;
    for (uint32_t node = 0; !found.contains(index) && node < sample.nodes.size(); ++node) {
      if (op != nullptr && sample.nodes[node].op != op) continue;
      Frame frame(summary.rule.frame_size);
      if (Binder(facts, frame).Test(*pattern, graph.output(NodeId(node), 0)) == true)
        found.insert(index);
    }
  }
  return found;
}

}  // namespace graft::verify
