#include "engine/eval/user_questions.h"

#include <absl/container/flat_hash_set.h>

#include "engine/analysis/use_index.h"
#include "engine/ir/equality.h"
#include "engine/program/pattern.h"

namespace graft {
namespace {

using Kind = Datum::Kind;
using Role = Function::Role;
using For = ComprehensionExpr::For;

constexpr size_t kMaxTallies = 16;
constexpr int kMaxDepth = 6;

// Returns v, if the expression is `users(v)` for a variable v. Any other subject may build nodes,
// and so must not be evaluated twice.
const VariableExpr* SubjectOfUsers(const Expr& expr) {
  const auto* call = expr.As<CallExpr>();
  return call != nullptr && call->function->role == Role::kUsers ? call->args[0]->As<VariableExpr>()
                                                                 : nullptr;
}

// Returns v and its users, if the expression is `users(v)` and they are many and known.
std::pair<ValueId, ManyUsers*> ManyUsersIn(const Expr& expr, const Call& context, Frame& frame) {
  const VariableExpr* subject = SubjectOfUsers(expr);
  const Graph& graph = context.facts.graph();
  const ValueId value = subject != nullptr ? ValueIn(graph, *frame[subject->slot]) : ValueId();
  if (!value) return {};
  if (const NodeId node = graph.value(value).producer; node && node.index >= context.first_new_node)
    return {};
  ManyUsers* users = context.facts.use_index().UsersOf(value, context.first_new_node);
  if (users == nullptr || users->exit_uses > 0 || users->uses_by_node.size() <= kFewUses) return {};
  return {value, users};
}

// Returns how many nodes deep the pattern goes, or more than kMaxDepth if that has no bound.
int DepthOf(const Pattern& pattern) {
  int depth = 0;
  for (const Pattern* child : ChildrenOf(pattern)) depth = std::max(depth, DepthOf(*child));
  if (const auto* group = pattern.As<GroupPattern>())
    return depth + static_cast<int>(group->operands.size());
  if (const auto* chain = pattern.As<ChainPattern>())
    return chain->max_links > 1 ? kMaxDepth + 1 : depth + 1;
  return depth + int{pattern.Is<CallPattern>()};
}

// Finds what the answer for one user depends on: the values of the expressions and variables that
// are the same for all users. What it reads of the graph is noted as it is read.
class Dependencies {
 public:
  explicit Dependencies(const ComprehensionExpr& list) {
    AddTargets(list);
    for (size_t i = 1; i < list.steps.size(); ++i) {
      Add(*list.steps[i].Visit(
          [](const For& loop) { return loop.source; },
          [](const ComprehensionExpr::Filter& filter) { return filter.condition; }));
    }
    Add(*list.item.value);
  }

  // Returns whether the answer neither builds nodes nor calls the host.
  bool are_complete() const { return are_complete_; }
  const std::vector<const Expr*>& expressions() const { return expressions_; }
  // Returns the calls of `users` within those expressions.
  const std::vector<const Expr*>& settled_lists() const { return settled_lists_; }
  const std::vector<int>& slots() const { return slots_; }

 private:
  void AddTarget(const BindTarget& target) {
    varying_.insert(target.slot);
    for (const BindTarget& item : target.items) AddTarget(item);
  }
  void AddTargets(const ComprehensionExpr& list) {
    if (list.from) AddTarget(list.from->target);
    for (const ComprehensionExpr::Step& step : list.steps) {
      if (const auto* loop = step.As<For>()) AddTarget(loop->target);
    }
  }

  bool Varies(const Expr& expr) const {
    if (const auto* variable = expr.As<VariableExpr>()) return varying_.contains(variable->slot);
    return expr.Is<MatchesExpr>() || expr.Is<NewNodeExpr>() || expr.Is<ApplyExpr>() ||
           std::ranges::any_of(ChildrenOf(expr), [this](const Expr* one) { return Varies(*one); });
  }

  void Add(const Expr& expr) {
    if (!Varies(expr)) {
      if (!expr.Is<LiteralExpr>()) expressions_.push_back(&expr);
      return AddSettledLists(expr);
    }
    Check(expr);
    if (const auto* list = expr.As<ComprehensionExpr>()) AddTargets(*list);
    if (const auto* test = expr.As<MatchesExpr>()) {
      ForEachPart(*test->pattern, [this](const Pattern& part) {
        AddSlot(SlotOf(part));
        if (const auto* repetition = part.As<RepetitionPattern>()) {
          for (const auto& name : repetition->gathered) AddSlot(name.outer);
        }
      });
    }
    for (const Expr* child : ChildrenOf(expr)) Add(*child);
  }
  void AddSettledLists(const Expr& expr) {
    if (SubjectOfUsers(expr) != nullptr) settled_lists_.push_back(&expr);
    for (const Expr* child : ChildrenOf(expr)) AddSettledLists(*child);
  }
  void AddSlot(int slot) {
    if (slot >= 0 && !varying_.contains(slot)) slots_.push_back(slot);
  }

  void Check(const Expr& expr) {
    const auto* hook = expr.As<HookExpr>();
    if (expr.Is<NewNodeExpr>() || (hook != nullptr && hook->function->is_extern))
      are_complete_ = false;
    if (const auto* call = expr.As<ApplyExpr>(); call && checked_.insert(call->function).second)
      CheckAll(*call->function->body);
  }
  void CheckAll(const Expr& expr) {
    Check(expr);
    for (const Expr* child : ChildrenOf(expr)) CheckAll(*child);
  }

  absl::flat_hash_set<int> varying_;
  absl::flat_hash_set<const DefinedFunction*> checked_;
  std::vector<const Expr*> expressions_;
  std::vector<const Expr*> settled_lists_;
  std::vector<int> slots_;
  bool are_complete_ = true;
};

// Appends `datum` to `inputs`, and for a node or a value also what a pattern or a type tells of it.
// Fails if that is too much, or includes what the attempt has built, whose ids may be given out
// again.
bool AddInput(const Call& context, const Datum& datum, Datum::List& inputs) {
  const Graph& graph = context.facts.graph();
  if (inputs.size() > 8 * kFewUses || datum.unresolved()) return false;
  if (datum.Is(Kind::kList)) {
    inputs.push_back(Datum::Int(std::ssize(datum.list())));
    inputs.push_back(Datum::Of(Datum::List()));
    return std::ranges::all_of(datum.list(),
                               [&](const Datum& item) { return AddInput(context, item, inputs); });
  }
  const auto add_value = [&](ValueId value) {
    inputs.push_back(Datum::Of(value));
    if (value) inputs.push_back(Datum::Int(graph.Intern(context.facts.TypeOf(value)).index));
  };
  const ValueId value = ValueIn(graph, datum);
  if (!value) return inputs.push_back(datum), true;
  if (context.builder != nullptr && context.builder->IsNew(value)) return false;
  inputs.push_back(Datum::Int(static_cast<int64_t>(datum.kind())));
  add_value(value);
  const NodeId node = graph.value(value).producer;
  if (!node) return true;
  if (IsWide(graph, node)) return false;
  for (const ValueId operand : graph.operands(node)) add_value(operand);
  return true;
}

UserTally& TallyFor(ManyUsers& users, const HookExpr& call, Datum::List inputs) {
  const auto found = std::ranges::find_if(users.tallies, [&](const UserTally& tally) {
    return tally.question == &call && tally.inputs == inputs;
  });
  if (found != users.tallies.end()) {
    std::rotate(found, found + 1, users.tallies.end());
    return users.tallies.back();
  }
  if (users.tallies.size() == kMaxTallies) users.tallies.erase(users.tallies.begin());
  users.tallies.push_back(
      {.question = &call, .inputs = std::move(inputs), .next = users.first_present});
  return users.tallies.back();
}

// Brings one tally up to date.
class Survey {
 public:
  Survey(const HookExpr& call, const Dependencies& dependencies, const Call& context,
         Interpreter& interpreter)
      : function_(*call.function),
        list_(call.args[0]->Get<ComprehensionExpr>()),
        dependencies_(dependencies),
        context_(context),
        interpreter_(interpreter) {}

  // Returns nothing if an answer cannot be kept.
  std::optional<Datum> Run(ValueId value, const ManyUsers& users, UserTally& tally) {
    // Nothing makes such a list unknown as a whole, so one item can settle the result.
    const bool stops_early =
        function_.role != Role::kLength && list_.steps.size() == 1 && !list_.item.spread;
    Datum settled = Datum::Bool(function_.role == Role::kAny);
    for (; tally.next < users.changes.size(); ++tally.next) {
      const NodeId user = users.changes[tally.next];
      Drop(tally, user);
      if (users.uses_by_node.contains(user)) {
        UseIndex& index = context_.facts.use_index();
        index.BeginReading({value, user}, dependencies_.settled_lists());
        Ask(tally, user);
        if (!index.EndReading()) return std::nullopt;
      }
      if (context_.facts.budget().exhausted()) return Datum::Unknown(kOverBudget);
      if (stops_early && tally.total > 0) return settled;  // The next survey starts with this user.
    }
    if (!tally.failures.empty()) return tally.failures.begin()->second;
    if (function_.role == Role::kLength) return Datum::Int(tally.total);
    if (tally.total > 0) return settled;
    return tally.unknown_items.empty() ? Datum::Bool(settled.is_false())
                                       : tally.unknown_items.rbegin()->second;
  }

 private:
  static void Drop(UserTally& tally, NodeId user) {
    if (const auto count = tally.counts.extract(user); !count.empty())
      tally.total -= count.mapped();
    tally.unknown_items.erase(user);
    tally.failures.erase(user);
  }

  void Ask(UserTally& tally, NodeId user) {
    const Datum items = interpreter_.ItemsFor(list_, Datum::Of(user));
    if (items.is_unknown()) {
      tally.failures[user] = items;
      return;
    }
    Call call = context_;
    call.args = {&items, 1};
    const Datum answer = function_.body(call);
    if (answer.is_unknown()) {
      tally.unknown_items[user] = answer;
      return;
    }
    const int64_t count = function_.role == Role::kLength
                              ? answer.as_int()
                              : int64_t{answer.is_true() == (function_.role == Role::kAny)};
    if (count > 0) tally.total += tally.counts[user] = count;
  }

  const Function& function_;
  const ComprehensionExpr& list_;
  const Dependencies& dependencies_;
  const Call& context_;
  Interpreter& interpreter_;
};

}  // namespace

void NoteTest(Facts& facts, const Pattern& pattern, const Datum& subject) {
  UseIndex& index = facts.use_index();
  if (!index.is_reading()) return;
  const int depth = DepthOf(pattern);
  depth <= kMaxDepth ? index.NoteNodes(subject, depth) : index.LoseTrack();
}

std::optional<Datum> AskUsers(const HookExpr& call, const Call& context, Interpreter& interpreter,
                              Frame& frame) {
  const auto* list = call.args[0]->As<ComprehensionExpr>();
  if (list != nullptr ? list->from || !list->steps[0].Is<For>()
                      : call.function->role != Role::kLength)
    return std::nullopt;
  const auto [value, users] = ManyUsersIn(
      list != nullptr ? *list->steps[0].Get<For>().source : *call.args[0], context, frame);
  if (users == nullptr) return std::nullopt;
  UseIndex& index = context.facts.use_index();
  if (list == nullptr) {
    if (index.Follows(*call.args[0])) index.NoteUses(value, context.first_new_node);
    return Datum::Int(std::ssize(users->uses_by_node));
  }
  if (index.is_reading()) return std::nullopt;

  const Dependencies dependencies(*list);
  if (!dependencies.are_complete()) return std::nullopt;
  Datum::List inputs = {Datum::Int(context.version)};
  for (const Expr* expr : dependencies.expressions()) {
    if (!AddInput(context, interpreter.Evaluate(*expr), inputs)) return std::nullopt;
  }
  for (const int slot : dependencies.slots()) {
    if (!AddInput(context, frame[slot].value_or(Datum()), inputs)) return std::nullopt;
  }
  return Survey(call, dependencies, context, interpreter)
      .Run(value, *users, TallyFor(*users, call, std::move(inputs)));
}

std::optional<Datum> PickUser(const IndexExpr& pick, const Call& context, Frame& frame) {
  const Datum* place = pick.args[1]->literal();
  if (place == nullptr || !place->Is(Kind::kInt)) return std::nullopt;
  const int64_t steps = place->as_int();
  if (steps < -int64_t{kFewUses} || steps > int64_t{kFewUses}) return std::nullopt;
  const auto [value, users] = ManyUsersIn(*pick.args[0], context, frame);
  if (users == nullptr) return std::nullopt;
  const auto& nodes = users->uses_by_node;
  Datum user = Datum::Of(std::next(steps < 0 ? nodes.end() : nodes.begin(), steps)->first);
  if (UseIndex& index = context.facts.use_index(); index.Follows(*pick.args[0])) {
    index.NoteUses(value, context.first_new_node);
    index.NoteNodes(user);
  }
  return user;
}

}  // namespace graft
