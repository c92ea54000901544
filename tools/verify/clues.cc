#include "tools/verify/clues.h"

#include <algorithm>

namespace graft::verify {
namespace {

// Functions that call each other twice can be exponentially long when written out.
constexpr int kMaxVisits = 20'000;

void WalkFrom(const Expr& expr, CallPath& path, int& visits,
              absl::FunctionRef<void(const Expr&, const CallPath&)> visit) {
  if (++visits > kMaxVisits) return;
  visit(expr, path);
  for (const Expr* child : expr.children) WalkFrom(*child, path, visits, visit);
  for (const Expr::Named& named : expr.named) WalkFrom(*named.value, path, visits, visit);
  if (expr.kind != Expr::Kind::kApply) return;
  path.push_back(&expr);
  WalkFrom(*expr.defined->body, path, visits, visit);
  path.pop_back();
}

std::optional<std::vector<int64_t>> SpelledInts(const Expr& expr) {
  if (expr.kind == Expr::Kind::kLiteral) return expr.literal.ToInts();
  if (expr.kind != Expr::Kind::kList) return std::nullopt;
  std::vector<int64_t> items;
  for (const Expr* child : expr.children) {
    if (child->kind != Expr::Kind::kLiteral || !child->literal.Is(Datum::Kind::kInt))
      return std::nullopt;
    items.push_back(child->literal.as_int());
  }
  return items;
}

template <typename T>
void AddOnce(std::vector<T>& items, T item) {
  if (std::ranges::count(items, item) == 0) items.push_back(std::move(item));
}

void AddDialectsOf(const Pattern& pattern, std::vector<const Dialect*>& dialects) {
  for (const Pattern::Form& form : pattern.forms) AddOnce(dialects, form.op->dialect);
  if (!pattern.forms.empty()) return;
  for (const Pattern* child : pattern.children) AddDialectsOf(*child, dialects);
}

}  // namespace

void Walk(const Expr& expr, absl::FunctionRef<void(const Expr&, const CallPath&)> visit) {
  CallPath path;
  int visits = 0;
  WalkFrom(expr, path, visits, visit);
}

const Expr& ArgumentOf(const Expr& expr, CallPath& path) {
  const Expr* at = &expr;
  for (; at->kind == Expr::Kind::kVariable && !path.empty() &&
         at->index < path.back()->children.size();
       path.pop_back()) {
    at = path.back()->children[at->index];
  }
  return *at;
}

Clues::Clues(const Transform& transform, const Registry& registry)
    : transform(transform), registry(registry) {
  roots.push_back(transform.rule.pattern);
  if (transform.target != nullptr)
    dialects.push_back(transform.target);
  else
    AddDialectsOf(*transform.rule.pattern, dialects);
  const auto read = [this](const Expr& expr, const CallPath& path) { Read(expr, path); };
  for (const Clause& clause : transform.rule.clauses) {
    if (clause.kind == Clause::Kind::kAlso)
      roots.push_back(clause.pattern);
    else
      Walk(*clause.expr, read);
  }
  for (const Replacement& replacement : transform.rule.replacements) Walk(*replacement.expr, read);
  for (const Pattern* root : roots) Read(*root);
}

void Clues::Read(const Pattern& pattern) {
  if (pattern.kind == Pattern::Kind::kNamed) definers.try_emplace(pattern.slot, &pattern);
  // `_(…)` covers every dialect, but a graph is of one.
  const auto own = [this](const Pattern::Form& form) {
    return std::ranges::count(dialects, form.op->dialect) > 0;
  };
  const bool has_own = std::ranges::any_of(pattern.forms, own);
  for (const Pattern::Form& form : pattern.forms) {
    if (pattern.forms.size() > 1 && (own(form) || !has_own)) AddAlternative(pattern, form.op);
  }
  for (const Pattern* child : pattern.children) {
    if (pattern.kind == Pattern::Kind::kEither) AddAlternative(*child, nullptr);
    Read(*child);
  }
  if (pattern.forms.empty()) return;
  for (const Pattern::Form::Named& named : pattern.forms[0].named) Read(*named.pattern);
}

// A `pattern` definition that is used twice has one set of alternatives.
void Clues::AddAlternative(const Pattern& pattern, const OpDef* op) {
  const Pattern* whole = &pattern;
  while (whole->kind == Pattern::Kind::kNamed) whole = whole->children[0];
  const Span span = whole->span;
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

bool Clues::Calls(const Expr& expr, std::string_view function) const {
  return expr.kind == Expr::Kind::kCall && expr.function == registry.FindFunction(function);
}

void Clues::Read(const Expr& expr, const CallPath& path) {
  if (expr.kind == Expr::Kind::kLiteral && expr.literal.is_number())
    AddOnce(numbers, expr.literal.as_double());
  if (auto list = SpelledInts(expr)) AddOnce(lists, *std::move(list));
  if (expr.kind == Expr::Kind::kIs) AddOnce(tested, expr.pattern);
  asks_for_ranges |= Calls(expr, "range");
  if (Calls(expr, "in")) AddHint(*expr.children[0], *expr.children[1], path, true);
  for (const std::string_view comparison : {"==", "!=", "<", "<=", ">", ">="}) {
    if (!Calls(expr, comparison)) continue;
    AddHint(*expr.children[0], *expr.children[1], path, false);
    AddHint(*expr.children[1], *expr.children[0], path, false);
  }
}

void Clues::AddHint(const Expr& subject, const Expr& other, const CallPath& path, bool is_list) {
  CallPath rest = path;
  const Expr* at = &ArgumentOf(subject, rest);
  const Hint::Aspect aspect = Calls(*at, "shape")   ? Hint::kShape
                              : Calls(*at, "rank")  ? Hint::kRank
                              : Calls(*at, "dtype") ? Hint::kDType
                                                    : Hint::kValue;
  if (aspect != Hint::kValue) at = &ArgumentOf(*at->children[0], rest);
  if (at->kind == Expr::Kind::kField) {
    hints.push_back({-1, at->name, aspect, is_list, &other, path});
  } else if (at->kind == Expr::Kind::kVariable && rest.empty()) {
    hints.push_back({at->index, "", aspect, is_list, &other, path});
  }
}

}  // namespace graft::verify
