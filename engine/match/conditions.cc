#include "engine/match/conditions.h"

#include <ranges>

#include "engine/eval/interpreter.h"

namespace graft {
namespace {

void AddSlots(const BindTarget& target, Slots& slots) {
  if (target.slot >= 0) slots.insert(target.slot);
  for (const BindTarget& item : target.items) AddSlots(item, slots);
}

void AddSlots(const Expr& expr, Slots& slots) {
  if (const auto* variable = expr.As<VariableExpr>()) slots.insert(variable->slot);
  if (const auto* test = expr.As<MatchesExpr>()) slots.merge(SlotsOf(*test->pattern));
  for (const Expr* child : ChildrenOf(expr)) AddSlots(*child, slots);
}

bool Overlap(const Slots& a, const Slots& b) {
  return std::ranges::any_of(a, [&b](int slot) { return b.contains(slot); });
}

// Returns whether evaluating it neither builds a node nor calls the host. `seen` has the functions
// that need no further look.
bool IsPure(const Expr& expr, absl::flat_hash_set<const DefinedFunction*>& seen) {
  if (expr.Is<NewNodeExpr>()) return false;
  if (const auto* hook = expr.As<HookExpr>(); hook != nullptr && hook->function->is_extern)
    return false;
  if (const auto* call = expr.As<ApplyExpr>();
      call != nullptr && seen.insert(call->function).second && !IsPure(*call->function->body, seen))
    return false;
  return std::ranges::all_of(ChildrenOf(expr),
                             [&seen](const Expr* child) { return IsPure(*child, seen); });
}

bool IsPure(const Expr& expr) {
  absl::flat_hash_set<const DefinedFunction*> seen;
  return IsPure(expr, seen);
}

void AddConjuncts(const Expr& expr, std::vector<const Expr*>& conjuncts) {
  const auto* all = expr.As<AndExpr>();
  if (all == nullptr) return conjuncts.push_back(&expr);
  for (const Expr* operand : all->operands) AddConjuncts(*operand, conjuncts);
}

// Sorts the slots into those that take a plain value and those that take anything else.
void SortBindings(const Pattern& pattern, Slots& values, Slots& others) {
  if (const int slot = SlotOf(pattern); slot >= 0) {
    const auto* variable = pattern.As<VariablePattern>();
    (variable != nullptr && !variable->constant ? values : others).insert(slot);
  }
  if (const auto* node = pattern.As<NodePattern>(); node != nullptr && !node->ops.empty()) {
    for (const OpPattern::Named& named : node->ops[0].named) others.merge(SlotsOf(*named.pattern));
  }
  for (const Pattern* child : ChildrenOf(pattern)) SortBindings(*child, values, others);
}

}  // namespace

Slots SlotsOf(const Pattern& pattern) {
  Slots slots;
  ForEachPart(pattern, [&slots](const Pattern& part) {
    if (SlotOf(part) >= 0) slots.insert(SlotOf(part));
    if (const auto* repetition = part.As<RepetitionPattern>()) {
      for (const auto& [inner, outer] : repetition->gathered) slots.insert(outer);
    }
  });
  return slots;
}

Slots SlotsOf(const Expr& expr) {
  Slots slots;
  AddSlots(expr, slots);
  return slots;
}

bool Identical(const Datum& a, const Datum& b) {
  if (a.Is(Datum::Kind::kList) && b.Is(Datum::Kind::kList))
    return std::ranges::equal(a.list(), b.list(), Identical);
  if (a.Is(Datum::Kind::kTensor) && b.Is(Datum::Kind::kTensor) &&
      (a.value() != b.value() || a.natural_dtype() != b.natural_dtype()))
    return false;
  return a == b && a.unresolved() == b.unresolved() && a.is_decimal() == b.is_decimal();
}

Datum Excerpt::Evaluate(Facts& facts, const SearchState& search, Frame& frame) const {
  Interpreter interpreter(facts, frame, search.version, search.builder);
  for (const LetClause* let : lets) {
    const Datum value = interpreter.Evaluate(*let->value);
    if (value.is_unknown() || !interpreter.Bind(let->target, value))
      return Datum::Unknown("a `let` fails");
  }
  return interpreter.Evaluate(*expr);
}

Conditions::Conditions(const Rule& rule, size_t first) {
  Slots values;
  Slots others;
  for (const Pattern* root : RootsOf(rule)) {
    variables_.merge(SlotsOf(*root));
    SortBindings(*root, values, others);
  }
  for (const Clause& clause : rule.clauses) {
    const auto* let = clause.As<LetClause>();
    if (let == nullptr) continue;
    AddSlots(let->target, variables_);
    AddSlots(let->target, values);
    if (!IsPure(*let->value) || Overlap(SlotsOf(*let->value), built_))
      AddSlots(let->target, built_);
  }
  for (const int slot : values) {
    if (others.contains(slot)) unsettled_.insert(slot);
  }
  for (const Clause& clause : std::span(rule.clauses).subspan(first)) {
    if (clause.Is<AlsoClause>()) break;
    if (const auto* let = clause.As<LetClause>()) lets_.push_back(let);
    if (const auto* where = clause.As<WhereClause>()) AddConjuncts(*where->condition, conjuncts_);
  }
}

std::optional<Excerpt> Conditions::ExcerptOf(const Expr& expr) const {
  Excerpt excerpt = {.expr = &expr, .reads = SlotsOf(expr)};
  if (!IsPure(expr) || Overlap(excerpt.reads, built_)) return std::nullopt;
  for (const LetClause* let : lets_ | std::views::reverse) {
    Slots bound;
    AddSlots(let->target, bound);
    if (!Overlap(bound, excerpt.reads)) continue;
    for (const int slot : bound) excerpt.reads.erase(slot);
    AddSlots(*let->value, excerpt.reads);
    excerpt.lets.insert(excerpt.lets.begin(), let);
  }
  absl::erase_if(excerpt.reads, [this](int slot) { return !variables_.contains(slot); });
  if (Overlap(excerpt.reads, unsettled_)) return std::nullopt;
  return excerpt;
}

}  // namespace graft
