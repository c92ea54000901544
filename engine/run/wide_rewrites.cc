#include "engine/run/wide_rewrites.h"

#include "engine/analysis/use_index.h"
#include "engine/eval/interpreter.h"
#include "engine/ir/equality.h"

namespace graft {
namespace {

// ---- Recognising the two forms.

int CountMentions(const Pattern& pattern, int slot) {
  int count = 0;
  ForEachPart(pattern, [&](const Pattern& part) {
    count += int{SlotOf(part) == slot};
    if (const auto* repetition = part.As<RepetitionPattern>()) {
      for (const auto& name : repetition->gathered) count += int{name.outer == slot};
    }
  });
  return count;
}

int CountMentions(const Expr& expr, int slot) {
  if (const auto* variable = expr.As<VariableExpr>()) return int{variable->slot == slot};
  const auto* test = expr.As<MatchesExpr>();
  int count = test != nullptr ? CountMentions(*test->pattern, slot) : 0;
  for (const Expr* child : ChildrenOf(expr)) count += CountMentions(*child, slot);
  return count;
}

// Returns whether the name stands once in the pattern, once in the replacement, and nowhere else.
bool IsOnlyPassedOn(const Rule& rule, int slot) {
  const auto mentions = [slot](const Clause& clause) {
    return clause.Visit(
               [&](const WhereClause& where) { return CountMentions(*where.condition, slot); },
               [&](const LetClause& let) { return CountMentions(*let.value, slot); },
               [&](const AlsoClause& also) { return CountMentions(*also.pattern, slot); }) > 0;
  };
  return CountMentions(*rule.pattern, slot) == 1 &&
         CountMentions(*rule.replacements[0].expr, slot) == 1 &&
         std::ranges::none_of(rule.clauses, mentions);
}

bool CanBeComposed(const Rule& rule) {
  return !rule.once && rule.clauses_before_use_check == 0 && rule.replacements.size() == 1 &&
         rule.replacements[0].slot < 0 && rule.replacements[0].output < 0 &&
         rule.replacements[0].expr->Is<NewNodeExpr>();
}

// Returns the slot of `xs`, if the pattern is `xs...` and the rule only passes that on; else -1.
int PassedList(const Rule& rule, const Pattern& pattern) {
  const auto* repeat = pattern.As<RepeatPattern>();
  const auto* item = repeat != nullptr ? repeat->item->As<VariablePattern>() : nullptr;
  if (item == nullptr || item->constant || repeat->gathered.size() != 1) return -1;
  return IsOnlyPassedOn(rule, repeat->gathered[0].outer) ? repeat->gathered[0].outer : -1;
}

bool IsVariable(const Expr& expr, int slot) {
  return expr.Is<VariableExpr>() && expr.Get<VariableExpr>().slot == slot;
}

bool Spreads(const ListItem& item, int slot) {
  return slot >= 0 && item.spread && IsVariable(*item.value, slot);
}

bool GivesBack(const Pattern& pattern, const Expr& expr) {
  const auto* literal = pattern.As<LiteralPattern>();
  if (literal == nullptr) return pattern.Is<VariablePattern>() && IsVariable(expr, SlotOf(pattern));
  return !literal->approximate && expr.literal() != nullptr && *expr.literal() == literal->value;
}

// Returns whether the replacement has the operator and parameters of the node that `pattern`
// matches as `op`.
bool BuildsAlike(const Rule& rule, const Pattern& pattern, const OpDef& op) {
  const Expr& replacement = *rule.replacements[0].expr;
  if (const auto* again = replacement.As<RebuildExpr>()) {
    return pattern.Is<NamedPattern>() && IsVariable(*again->base, SlotOf(pattern)) &&
           again->named.empty() && IsOnlyPassedOn(rule, SlotOf(pattern));
  }
  const auto& build = replacement.Get<BuildExpr>();
  const auto* call = pattern.As<CallPattern>();
  const OpPattern* form = call != nullptr ? call->Find(op) : nullptr;
  if (form == nullptr || build.op != &op) return false;
  for (int arg = 0; arg < std::ssize(op.args); ++arg) {
    if (arg < op.num_operands && op.args[arg].kind == ArgKind::kAny) continue;
    const Pattern* asked = form->NamedFor(arg);
    const auto given = std::ranges::find(build.named, op.args[arg].name, &NewNodeExpr::Named::name);
    const bool is_kept = given == build.named.end()
                             ? (form->unmentioned >> arg & 1) != 0
                             : asked != nullptr && GivesBack(*asked, *given->value);
    if (!is_kept) return false;
  }
  return true;
}

// ---- Composing steps.

Pattern PatternOf(auto form) { return {{std::move(form)}, Span()}; }

// Returns the values of some of the replacement's operands, or nothing if one is unknown.
std::optional<Datum::List> Evaluate(const WideAttempt& attempt, Frame& frame,
                                    std::span<const ListItem> operands) {
  const Expr list = {{ListExpr{{operands.begin(), operands.end()}}}, Span()};
  const Datum values =
      Interpreter(attempt.facts, frame, attempt.version, &attempt.builder).Evaluate(list);
  if (values.is_unknown() || std::ranges::any_of(values.list(), &Datum::is_unknown))
    return std::nullopt;
  return values.list();
}

// The replacement still has to be paid for, and a further rewrite can go on from there.
bool HasBudgetLeft(Facts& facts) {
  const Budget& budget = facts.budget();
  return budget.steps_spent() < budget.step_limit() / 2 &&
         budget.bytes_spent() < budget.byte_limit() / 2;
}

bool AllowsAll(const WideAttempt& attempt, const std::vector<Matched>& matched) {
  return std::ranges::all_of(matched, attempt.allows, &Matched::node);
}

// Finds the places of a splice from the last operand backwards, as the binder would.
class Splice {
 public:
  Splice(const WideAttempt& attempt, NodeId root, const CallPattern& call)
      : attempt_(attempt), graph_(attempt.facts.graph()), root_(root), call_(call) {}

  // Matches the root apart from its operands, which is done once for all places.
  bool MatchRoot() {
    const Pattern blank = PatternOf(AnyPattern());
    RepeatPattern blanks;
    blanks.item = &blank;
    const Pattern operands = PatternOf(blanks);
    CallPattern call = call_;
    call.operands = {&operands};
    const Pattern pattern = PatternOf(call);
    Rule rule = attempt_.rule;
    rule.pattern = &pattern;
    rule.clauses.clear();
    if (!attempt_.binder.Search(rule, root_, attempt_.version, [] { return true; })) return false;
    matched_ = attempt_.binder.matched();
    matched_[0].pattern = nullptr;
    root_frame_.assign(attempt_.frame.begin(), attempt_.frame.begin() + rule.frame_size);
    if (const int slot = SlotOf(*attempt_.rule.pattern); slot >= 0)
      root_frame_[slot] = Datum::Of(root_);
    return true;
  }

  // Binds the attempt's frame to the last place, as if all the others had been rewritten before.
  bool MatchPlaces(int before_slot, int after_slot) {
    CallPattern window = call_;
    window.operands.assign(call_.operands.begin() + 1, call_.operands.end() - 1);
    window.open = true;
    const Pattern pattern = PatternOf(window);
    Rule rule = attempt_.rule;
    rule.pattern = &pattern;
    const std::span<const ListItem> given = rule.replacements[0].expr->Get<NewNodeExpr>().operands;
    const uint32_t width = window.operands.size();

    Frame frame;
    Binder binder(attempt_.facts, frame, &attempt_.builder);
    binder.set_sifting(Binder::Sifting::kNone);
    std::optional<Datum::List> spliced;
    const auto accept = [&] {
      if (!AllowsAll(attempt_, binder.matched())) return false;
      spliced = Evaluate(attempt_, frame, given.subspan(1, given.size() - 2));
      return spliced.has_value();
    };
    std::optional<Datum::List> after;  // Both lists are in reverse.
    Datum::List before;
    for (uint32_t end = graph_.node(root_).num_operands; end > 0;) {
      frame = root_frame_;
      if (end < width || (after && !HasBudgetLeft(attempt_.facts)) ||
          !binder.SearchWindow(rule, root_, end - width, attempt_.version, accept)) {
        before.push_back(Datum::Of(graph_.operand(root_, --end)));
        continue;
      }
      end -= width;
      matched_.insert(matched_.end(), binder.matched().begin(), binder.matched().end());
      if (after) {
        before.insert(before.end(), spliced->rbegin(), spliced->rend());
      } else {
        after = std::exchange(before, {});
        attempt_.frame = frame;
      }
    }
    if (!after) return false;
    attempt_.frame[before_slot] = Datum::Of(Datum::List(before.rbegin(), before.rend()));
    attempt_.frame[after_slot] = Datum::Of(Datum::List(after->rbegin(), after->rend()));
    return true;
  }

  const std::vector<Matched>& matched() const { return matched_; }

 private:
  const WideAttempt& attempt_;
  const Graph& graph_;
  NodeId root_;
  const CallPattern& call_;
  Frame root_frame_;
  std::vector<Matched> matched_;
};

struct AppendForm {
  size_t operand;  // The place of `Op(items...)` in the pattern.
  size_t given;    // The place of `items...` in the replacement.
  int slot;        // Of `items`.
};

std::optional<AppendForm> AsAppend(const Rule& rule) {
  const auto* outer = rule.pattern->As<CallPattern>();
  if (!CanBeComposed(rule) || outer == nullptr || outer->has_lists) return std::nullopt;
  const auto* build = rule.replacements[0].expr->As<BuildExpr>();
  if (build == nullptr || !build->named.empty()) return std::nullopt;
  for (size_t operand = 0; operand < outer->operands.size(); ++operand) {
    const auto* inner = outer->operands[operand]->As<CallPattern>();
    if (inner == nullptr || inner->operands.size() != 1 || inner->output != 0 ||
        !BuildsAlike(rule, *outer->operands[operand], *build->op))
      continue;
    const int slot = PassedList(rule, *inner->operands[0]);
    for (size_t given = 0; given < build->operands.size(); ++given) {
      if (Spreads(build->operands[given], slot)) return AppendForm{operand, given, slot};
    }
  }
  return std::nullopt;
}

// Returns the use of the node's result, if it has just one result and one use, in its own region.
UseId OnlyUseOf(const Graph& graph, NodeId node) {
  if (graph.node(node).num_outputs != 1) return {};
  const UseId use = graph.value(graph.output(node, 0)).first_use;
  const bool is_only = use && !graph.use(use).next &&
                       graph.node(graph.use(use).user).region == graph.node(node).region;
  return is_only && !graph.IsExit(graph.use(use).user) ? use : UseId();
}

}  // namespace

std::optional<bool> SpliceEverywhere(const WideAttempt& attempt, NodeId root) {
  const Rule& rule = attempt.rule;
  Graph& graph = attempt.facts.graph();
  const auto* call = WithoutNames(*rule.pattern).As<CallPattern>();
  if (call == nullptr || call->operands.size() < 3 || !CanBeComposed(rule) ||
      graph.node(root).num_outputs != 1 || attempt.facts.FusedActivation(root) != nullptr ||
      (rule.pattern->Is<NamedPattern>() &&
       rule.pattern->Get<NamedPattern>().node->Is<NamedPattern>()))
    return std::nullopt;
  const auto is_list = [](const Pattern* operand) {
    return operand->Is<RepeatPattern>() || operand->Is<AllOutputsPattern>();
  };
  const int before = PassedList(rule, *call->operands.front());
  const int after = PassedList(rule, *call->operands.back());
  const std::vector<ListItem>& given = rule.replacements[0].expr->Get<NewNodeExpr>().operands;
  if (given.size() < 2 || !Spreads(given.front(), before) || !Spreads(given.back(), after) ||
      std::ranges::count_if(call->operands, is_list) != 2 ||
      !BuildsAlike(rule, *rule.pattern, graph.op(root)))
    return std::nullopt;

  const Graph::Mark start = graph.Here();
  Splice splice(attempt, root, *call);
  if (!splice.MatchRoot() || !splice.MatchPlaces(before, after)) return false;
  if (attempt.replace(splice.matched())) return true;
  graph.RollBack(start);
  return std::nullopt;
}

bool AppendAll(const WideAttempt& attempt, const std::vector<Matched>& matched) {
  Graph& graph = attempt.facts.graph();
  const std::optional<AppendForm> form = AsAppend(attempt.rule);
  if (!form || graph.has_quantization() || matched[0].bare) return false;

  // At the further roots, the list's name stands for the result of the root before.
  VariablePattern result_before;
  result_before.slot = form->slot;
  const Pattern operand = PatternOf(result_before);
  CallPattern outer = attempt.rule.pattern->Get<CallPattern>();
  outer.operands[form->operand] = &operand;
  const Pattern pattern = PatternOf(outer);
  Rule rule = attempt.rule;
  rule.pattern = &pattern;
  const std::span<const ListItem> given = rule.replacements[0].expr->Get<BuildExpr>().operands;

  const Graph::Mark start = graph.Here();
  Datum::List front;  // In reverse.
  Datum::List items = attempt.frame[form->slot]->list();
  std::vector<Matched> all = matched;
  size_t last_root = 0;
  Frame last_frame = attempt.frame;
  Frame frame;
  Binder binder(attempt.facts, frame, &attempt.builder);
  binder.set_sifting(Binder::Sifting::kNone);
  while (HasBudgetLeft(attempt.facts)) {
    const UseId use = OnlyUseOf(graph, all[last_root].node);
    const auto accept = [&] {
      return frame[form->slot]->value() == all[last_root].value && !binder.matched()[0].bare &&
             AllowsAll(attempt, binder.matched());
    };
    if (!use || !binder.Search(rule, graph.use(use).user, attempt.version, accept)) break;
    const auto head = Evaluate(attempt, last_frame, given.first(form->given));
    const auto tail = Evaluate(attempt, last_frame, given.subspan(form->given + 1));
    if (!head || !tail) break;
    front.insert(front.end(), head->rbegin(), head->rend());
    items.insert(items.end(), tail->begin(), tail->end());
    all[last_root].use = use;
    last_root = all.size();
    all.insert(all.end(), binder.matched().begin(), binder.matched().end());
    last_frame = frame;
  }
  if (last_root > 0) {
    std::swap(all[0], all[last_root]);
    items.insert(items.begin(), front.rbegin(), front.rend());
    last_frame[form->slot] = Datum::Of(std::move(items));
    attempt.frame.swap(last_frame);
    if (attempt.replace(all)) return true;
    attempt.frame.swap(last_frame);
  }
  graph.RollBack(start);
  return false;
}

}  // namespace graft
