#include "tools/verify/rule_summary.h"

#include <algorithm>

namespace graft::verify {
namespace {

// Functions that call each other twice can be exponentially long when written out.
constexpr int kMaxVisits = 20'000;

void WalkFrom(const Expr& expr, CallPath& path, int& visits,
              absl::FunctionRef<void(const Expr&, const CallPath&)> visit) {
  if (++visits > kMaxVisits) return;
  visit(expr, path);
  for (const Expr* child : ChildrenOf(expr)) WalkFrom(*child, path, visits, visit);
  const auto* call = expr.As<ApplyExpr>();
  if (call == nullptr) return;
  path.push_back(call);
  WalkFrom(*call->function->body, path, visits, visit);
  path.pop_back();
}

template <typename T>
void AddOnce(std::vector<T>& items, T item) {
  if (std::ranges::count(items, item) == 0) items.push_back(std::move(item));
}

void AddDialectsOf(const Pattern& pattern, std::vector<const Dialect*>& dialects) {
  if (const auto* node = pattern.As<NodePattern>()) {
    for (const OpPattern& form : node->ops) AddOnce(dialects, form.op->dialect);
  } else {
    for (const Pattern* child : ChildrenOf(pattern)) AddDialectsOf(*child, dialects);
  }
}

}  // namespace

const CallExpr* AsCallOf(const Expr& expr, std::string_view function) {
  const auto* call = expr.As<CallExpr>();
  return call != nullptr && !call->function->is_extern && call->name == function ? call : nullptr;
}

void Walk(const Expr& expr, absl::FunctionRef<void(const Expr&, const CallPath&)> visit) {
  CallPath path;
  int visits = 0;
  WalkFrom(expr, path, visits, visit);
}

const Expr& ArgumentOf(const Expr& expr, CallPath& path) {
  const Expr* at = &expr;
  for (; !path.empty(); path.pop_back()) {
    const auto* variable = at->As<VariableExpr>();
    if (variable == nullptr || variable->slot >= path.back()->args.size()) break;
    at = path.back()->args[variable->slot];
  }
  return *at;
}

RuleSummary::RuleSummary(const Rule& rule)
    : rule(rule), roots(RootsOf(rule)), landmarks(LandmarksOf(rule)) {
  if (rule.target != nullptr)
    dialects.push_back(rule.target);
  else
    AddDialectsOf(*rule.pattern, dialects);
  const auto read = [this](const Expr& expr, const CallPath& path) { Read(expr, path); };
  for (const Clause& clause : rule.clauses) {
    clause.Visit([&](const WhereClause& where) { Walk(*where.condition, read); },
                 [&](const LetClause& let) { Walk(*let.value, read); }, [](const AlsoClause&) {});
  }
  for (const Replacement& replacement : rule.replacements) Walk(*replacement.expr, read);
  for (const Pattern* root : roots) Read(*root);
}

void RuleSummary::Read(const Pattern& pattern) {
  if (const auto* named = pattern.As<NamedPattern>()) definers.try_emplace(named->slot, &pattern);
  const auto* node = pattern.As<NodePattern>();
  if (node != nullptr && node->ops.size() > 1) {
    // `_(…)` covers every dialect, but a graph is of one.
    const auto own = [this](const OpPattern& form) {
      return std::ranges::count(dialects, form.op->dialect) > 0;
    };
    const bool has_own = std::ranges::any_of(node->ops, own);
    for (const OpPattern& form : node->ops) {
      if (own(form) || !has_own) AddAlternative(pattern, form.op);
    }
  }
  for (const Pattern* child : ChildrenOf(pattern)) {
    if (pattern.Is<EitherPattern>()) AddAlternative(*child, nullptr);
    Read(*child);
  }
  if (node == nullptr) return;
  for (const OpPattern::Named& named : node->ops[0].named) Read(*named.pattern);
}

// A `pattern` definition that is used twice has one set of alternatives.
void RuleSummary::AddAlternative(const Pattern& pattern, const OpDef* op) {
  const Span span = WithoutNames(pattern).span;
  std::string text = op == nullptr         ? std::string(span.text())
                     : dialects.size() > 1 ? op->QualifiedName()
                                           : op->name;
  const auto same = std::ranges::find_if(alternatives, [&](const Alternative& other) {
    return other.span.file == span.file && other.span.begin == span.begin && other.text == text;
  });
  alternative_of[{&pattern, op}] = static_cast<int>(same - alternatives.begin());
  if (same == alternatives.end())
    alternatives.push_back({span, std::move(text), op != nullptr ? op->dialect : nullptr});
}

void RuleSummary::Read(const Expr& expr, const CallPath& path) {
  if (const Datum* literal = expr.literal()) {
    if (literal->is_number()) AddOnce(numbers, literal->as_double());
    if (auto list = literal->ToInts()) AddOnce(lists, *std::move(list));
  }
  if (const auto* test = expr.As<MatchesExpr>()) AddOnce(tested, test->pattern);
  asks_for_ranges |= AsCallOf(expr, "range") != nullptr;
  if (const CallExpr* call = AsCallOf(expr, "in"))
    AddHint(*call->args[0], *call->args[1], path, true);
  for (const std::string_view comparison : {"==", "!=", "<", "<=", ">", ">="}) {
    const CallExpr* call = AsCallOf(expr, comparison);
    if (call == nullptr) continue;
    AddHint(*call->args[0], *call->args[1], path, false);
    AddHint(*call->args[1], *call->args[0], path, false);
  }
}

void RuleSummary::AddHint(const Expr& subject, const Expr& other, const CallPath& path,
                          bool is_list) {
  CallPath rest = path;
  const Expr* at = &ArgumentOf(subject, rest);
  const Hint::Aspect aspect = AsCallOf(*at, "shape")   ? Hint::kShape
                              : AsCallOf(*at, "rank")  ? Hint::kRank
                              : AsCallOf(*at, "dtype") ? Hint::kDType
                                                       : Hint::kValue;
  if (aspect != Hint::kValue) at = &ArgumentOf(*at->Get<CallExpr>().args[0], rest);
  if (const auto* field = at->As<FieldExpr>()) {
    hints.push_back({-1, field->name, aspect, is_list, &other, path});
  } else if (at->Is<VariableExpr>() && rest.empty()) {
    hints.push_back({at->Get<VariableExpr>().slot, "", aspect, is_list, &other, path});
  }
}

}  // namespace graft::verify
