// Why a condition is not true, or an expression unknown: its parts are evaluated again, down to the
// comparison that decided or the fact that was missing.
#include "engine/base/cause.h"
#include "engine/eval/interpreter.h"
#include "engine/ir/equality.h"
#include "tools/describe/describe.h"
#include "tools/explain/reasons.h"

namespace graft::explain {
namespace {

constexpr size_t kMaxNotes = 16;
constexpr int kMaxEvaluations = 5000;  // Names and functions can share parts without limit.

// The datum, or the first item at any depth, that is of this kind; or null.
const Datum* FindKind(const Datum& datum, Datum::Kind kind) {
  if (datum.Is(kind)) return &datum;
  for (size_t i = 0; datum.Is(Datum::Kind::kList) && i < datum.list().size(); ++i) {
    if (const Datum* found = FindKind(datum.list()[i], kind)) return found;
  }
  return nullptr;
}

bool HasUnknown(const Datum& datum) { return FindKind(datum, Datum::Kind::kUnknown) != nullptr; }

bool Binds(const BindTarget& target, int slot) {
  return target.slot == slot || std::ranges::any_of(target.items, [slot](const BindTarget& item) {
           return Binds(item, slot);
         });
}

// The parts that have a value of their own. A comprehension's need its variables bound.
absl::InlinedVector<const Expr*, 4> PartsOf(const Expr& expr) {
  if (expr.Is<ComprehensionExpr>()) return {};
  return ChildrenOf(expr);
}

// Returns the argument of a call that has just one, such as `shape(x)`, or else null.
const Expr* OnlyArgument(const Expr& expr) {
  const auto* call = expr.As<CallExpr>();
  return call != nullptr && call->args.size() == 1 ? call->args[0] : nullptr;
}

class ExpressionExplainer {
 public:
  explicit ExpressionExplainer(const AttemptState& state)
      : state_(state), graph_(state.facts.graph()) {}

  Diagnosis Explain(const Expr& expr, const BindTarget* target) {
    CallFrame scope = {state_.frame};
    Term term = {&expr, &scope};
    const Datum value = Evaluate(term);
    while (term.expr->Is<AndExpr>() && value.is_false()) {
      const std::optional<Term> part = PartWhere(term, [](const Datum& d) { return d.is_false(); });
      if (!part) break;
      term = *part;
    }
    out_.span = term.expr->span;
    if (HasUnknown(value)) {
      out_.reason = Reason::kUnknown;
      FollowUnknown(term);
    } else if (value.is_false()) {
      out_.reason = Reason::kFalse;
      out_.message = Cat(Quote(out_.span), " is false");
      FollowKnown(term, value);
    } else {
      out_.reason = Reason::kUnknown;
      const bool miscounts = target != nullptr && !(value.Is(Datum::Kind::kList) &&
                                                    value.list().size() == target->items.size());
      Append(out_.message, Quote(out_.span), " is ", Describe(graph_, value),
             miscounts ? Cat(", but the `let` needs ", Plural(target->items.size(), "item"))
                       : ", which does not fit here");
      value.is_none() ? FollowNone(term) : NoteParts(term, 0);
    }
    return std::move(out_);
  }

 private:
  // The frame of the rule, or of one call of a function.
  struct CallFrame {
    Frame frame;
    CallFrame* caller = nullptr;
    const ApplyExpr* call = nullptr;
  };
  struct Term {
    const Expr* expr;
    CallFrame* scope;
  };
  using Test = absl::FunctionRef<bool(const Datum&)>;

  // What it builds stays, since the value may refer to it. The attempt rolls that back.
  Datum Evaluate(Term term) {
    ++evaluations_;
    state_.facts.budget().Renew();
    return Interpreter(state_.facts, term.scope->frame, state_.version, &state_.builder)
        .Evaluate(*term.expr);
  }
  bool exhausted() const { return evaluations_ > kMaxEvaluations; }

  // Returns whether it is new.
  bool Note(std::string text, Span span = {}, bool is_detail = false) {
    if (out_.notes.size() >= kMaxNotes ||
        std::ranges::count(out_.notes, text, &Miss::Note::text) > 0)
      return false;
    out_.notes.push_back({std::move(text), span, is_detail});
    return true;
  }
  // The values that follow are those of its operands.
  void NoteStep(std::string text, Span span) { in_step_ = Note(std::move(text), span); }

  std::optional<Term> PartWhere(Term term, Test test) {
    for (const Expr* part : PartsOf(*term.expr)) {
      if (test(Evaluate({part, term.scope}))) return Term{part, term.scope};
    }
    return std::nullopt;
  }

  // The argument or the `let` from which a variable has its value.
  std::optional<Term> Origin(Term term) const {
    const CallFrame& scope = *term.scope;
    const auto* variable = term.expr->As<VariableExpr>();
    if (variable == nullptr) return std::nullopt;
    if (scope.caller != nullptr) {
      if (variable->slot >= scope.call->args.size()) return std::nullopt;
      return Term{scope.call->args[variable->slot], scope.caller};
    }
    for (const Clause& clause : state_.rule.clauses) {
      const auto* let = clause.As<LetClause>();
      if (let != nullptr && Binds(let->target, variable->slot)) return Term{let->value, term.scope};
    }
    return std::nullopt;
  }

  Term Enter(Term term) {
    const auto& call = term.expr->Get<ApplyExpr>();
    CallFrame& scope =
        scopes_.emplace_back(CallFrame{Frame(call.function->frame_size), term.scope, &call});
    for (size_t i = 0; i < call.args.size(); ++i)
      scope.frame[i] = Evaluate({call.args[i], term.scope});
    return {call.function->body, &scope};
  }

  // The first item of a list or comprehension that passes the test, with its variables left bound;
  // or a filter or source that is unknown.
  std::optional<Term> ItemWhere(Term list, Test test, size_t step = 0) {
    const auto* whole = list.expr->As<ComprehensionExpr>();
    if (whole == nullptr) return PartWhere(list, test);
    // A name that is carried from round to round has its values only while the whole is evaluated.
    if (whole->from) return std::nullopt;
    if (step == whole->steps.size()) {
      const Term item = {whole->item.value, list.scope};
      return test(Evaluate(item)) ? std::optional(item) : std::nullopt;
    }
    const auto* loop = whole->steps[step].As<ComprehensionExpr::For>();
    const Term term = {loop != nullptr
                           ? loop->source
                           : whole->steps[step].Get<ComprehensionExpr::Filter>().condition,
                       list.scope};
    Datum value = Evaluate(term);
    if (value.is_unknown()) return term;
    if (loop == nullptr) return value.is_true() ? ItemWhere(list, test, step + 1) : std::nullopt;
    if (value.Is(Datum::Kind::kTensor)) value = ToNested(value.tensor());
    Interpreter binder(state_.facts, list.scope->frame, state_.version, &state_.builder);
    for (size_t i = 0; value.Is(Datum::Kind::kList) && i < value.list().size() && !exhausted();
         ++i) {
      if (!binder.Bind(loop->target, value.list()[i])) break;
      if (const std::optional<Term> found = ItemWhere(list, test, step + 1)) {
        Note(Cat("in the round of ", Quote(loop->span), " with ",
                 Describe(graph_, value.list()[i])));
        return found;
      }
    }
    return std::nullopt;
  }

  // The part that makes the term unknown, if it is not the term's own doing.
  std::optional<Term> UnknownPart(Term term) {
    if (term.expr->Is<VariableExpr>()) return Origin(term);
    if (term.expr->Is<ApplyExpr>()) return Enter(term);
    const auto* choice = term.expr->As<IfExpr>();
    if (choice == nullptr) return ItemWhere(term, HasUnknown);
    const Datum condition = Evaluate({choice->condition, term.scope});
    return Term{condition.is_true()    ? choice->if_true
                : condition.is_false() ? choice->if_false
                                       : choice->condition,
                term.scope};
  }

  void FollowUnknown(Term term) {
    while (!exhausted()) {
      const std::optional<Term> part = UnknownPart(term);
      if (!part) break;
      term = *part;
      if (term.scope->caller == nullptr) out_.span = term.expr->span;
    }
    state_.builder.ClearRefusal();
    const Datum value = Evaluate(term);
    const Datum* unknown = FindKind(value, Datum::Kind::kUnknown);
    const std::string why =
        unknown != nullptr ? std::string(unknown->text()) : "it is not a boolean";
    const bool is_refusal = term.expr->Is<NewNodeExpr>();
    if (is_refusal) out_.reason = Reason::kRefused;
    out_.gist = why;
    out_.message = is_refusal ? Cat("the rewrite is refused: ", why)
                              : Cat(Quote(out_.span), " is unknown: ", why);
    if (term.scope->caller != nullptr)
      NoteStep(Cat("it comes down to ", Quote(term.expr->span)), term.expr->span);
    if (is_refusal) return NoteDeclaration(term);
    NoteParts(term, 0);
    NoteMissingFact(term);
    NoteComparison(term);
  }

  // If the term compares sizes, or lists of them: the facts that would make it true.
  void NoteComparison(Term term) {
    const auto* call = term.expr->As<CallExpr>();
    if (call == nullptr) return;
    for (const std::string_view sign : {"==", ">=", "<=", ">", "<"}) {
      if (call->name == sign)
        AddComparisons(Evaluate({call->args[0], term.scope}), sign,
                       Evaluate({call->args[1], term.scope}));
    }
  }

  void AddComparisons(const Datum& a, std::string_view sign, const Datum& b) {
    const auto is_size = [](const Datum& d) {
      return d.Is(Datum::Kind::kDim) || d.Is(Datum::Kind::kInt);
    };
    if (is_size(a) && is_size(b) && !(a.dim() - b.dim()).is_number())
      out_.comparisons.push_back(Cat(a.dim().ToString(), ' ', sign, ' ', b.dim().ToString()));
    if (!a.Is(Datum::Kind::kList)) return;
    const bool in_step = b.Is(Datum::Kind::kList) && b.list().size() == a.list().size();
    for (size_t i = 0; i < a.list().size(); ++i)
      AddComparisons(a.list()[i], sign, in_step ? b.list()[i] : b);
  }

  // The operator of a new node, or null.
  const OpDef* OperatorBuiltBy(Term term) {
    if (const auto* build = term.expr->As<BuildExpr>()) return build->op;
    const Datum base = Evaluate({term.expr->Get<RebuildExpr>().base, term.scope});
    return base.Is(Datum::Kind::kNode) ? &graph_.op(base.node()) : nullptr;
  }

  // For a node that could not be built: what its declaration has to do with that.
  void NoteDeclaration(Term term) {
    const absl::Status refusal = state_.builder.refusal();
    const OpDef* op = OperatorBuiltBy(term);
    if (op == nullptr) return;
    if (HasCause(refusal, Cause::kMeaning) && HasOwnMeaning(*op)) {
      Note(Cat("the rule builds that ", op->name, " in ", Quote(out_.span)), out_.span);
      out_.span = op->meaning->span;
    }
    if (!HasCause(refusal, Cause::kUnmetRequirement)) return;
    const int version = graph_.VersionOf(*op->dialect, graph_.node(state_.matched[0].node).region);
    for (const Requirement& requirement : op->requirements) {
      if (!requirement.versions.Has(version)) continue;
      Note(Cat("there, ", op->name, " means what rules take it to mean only if ",
               Quote(requirement.condition->span)),
           requirement.condition->span);
    }
  }

  // `value` is the term's: a boolean, or a `none` that a function chose to give.
  void FollowKnown(Term term, const Datum& value) {
    if (exhausted() || out_.notes.size() >= kMaxNotes) return;
    const Expr& expr = *term.expr;
    const auto same = [&value](const Datum& other) { return other == value; };
    const auto follow = [this](Term part) { FollowKnown(part, Evaluate(part)); };
    if (expr.Is<LiteralExpr>()) return;
    if (expr.Is<ApplyExpr>()) return follow(Enter(term));
    if (const std::optional<Term> origin = Origin(term)) return follow(*origin);
    if (const auto* choice = expr.As<IfExpr>()) {
      const Datum condition = Evaluate({choice->condition, term.scope});
      const Term branch = {condition.is_true() ? choice->if_true : choice->if_false, term.scope};
      if (branch.expr->Is<LiteralExpr>()) FollowKnown({choice->condition, term.scope}, condition);
      return follow(branch);
    }
    if (const auto* logic = expr.As<LogicExpr>()) {
      // Either one operand settles it, or it takes them all.
      const bool by_one = value.is_true() == expr.Is<OrExpr>();
      for (const Expr* child : logic->operands) {
        if (!same(Evaluate({child, term.scope}))) continue;
        FollowKnown({child, term.scope}, value);
        if (by_one) break;
      }
      return;
    }
    const auto* negation = expr.As<NotExpr>();
    if (negation != nullptr && !negation->infix) return follow({negation->operand, term.scope});
    const Expr* list = OnlyArgument(expr);
    if (list != nullptr && list->Is<ListExpr, ComprehensionExpr>()) {  // `all` or `any`.
      if (const std::optional<Term> item = ItemWhere({list, term.scope}, same))
        return FollowKnown(*item, value);
    }
    if (expr.span.text() != out_.span.text()) {
      NoteStep(Cat(Quote(expr.span), " is ", Describe(graph_, value)),
               term.scope->caller != nullptr ? expr.span : Span());
    }
    if (negation != nullptr) term.expr = negation->operand;
    NoteParts(term, 0);
    if (const Expr* argument = OnlyArgument(*term.expr)) {
      NoteSymbols(term);
      NoteComparison({argument, term.scope});  // `provably(c)` is false where c is unknown.
    }
  }

  // The values of a term's operands, and further down those of its names and of what it asks about
  // the graph.
  void NoteParts(Term term, int depth) {
    constexpr int kMaxDepth = 4;
    if (depth > kMaxDepth || exhausted()) return;
    for (const Expr* expr : PartsOf(*term.expr)) {
      if (expr->Is<LiteralExpr>()) continue;
      const Term part = {expr, term.scope};
      const Datum value = Evaluate(part);
      const std::optional<Term> origin = Origin(part);
      const bool is_fact = expr->Is<FieldExpr>() || SubjectOf(part);
      const bool is_new = origin && origin->expr->span.text() != expr->span.text();
      if (!value.Is(Datum::Kind::kRange) && (depth == 0 || is_fact || expr->Is<VariableExpr>())) {
        Note(Cat(Quote(expr->span), " is ", Describe(graph_, value),
                 is_new ? Cat(", from ", Quote(origin->expr->span)) : ""),
             {}, in_step_);
      }
      if (expr->Is<FieldExpr>()) {
        NoteBound(part);
      } else if (origin && value.is_none()) {
        FollowNone(*origin);
      } else if (origin && origin->expr->Is<FieldExpr>()) {
        NoteBound(*origin);
      } else if (origin && term.scope->caller == nullptr) {
        NoteParts(*origin, depth + 3);
      } else if (!is_fact) {
        NoteParts(part, depth + 1);
      }
    }
  }

  void FollowNone(Term term) {
    const bool chooses = term.expr->Is<ApplyExpr, IfExpr>();
    chooses ? FollowKnown(term, Datum()) : NoteParts(term, 0);
  }

  // The computed value that a call such as `shape(x)` asks about, or none.
  ValueId SubjectOf(Term term) {
    const Expr* argument = OnlyArgument(*term.expr);
    if (argument == nullptr) return {};
    const Datum subject = Evaluate({argument, term.scope});
    return subject.Is(Datum::Kind::kTensor) ? ValueId() : ValueIn(graph_, subject);
  }

  // For `range(x).min`.
  void NoteBound(Term term) {
    const auto& field = term.expr->Get<FieldExpr>();
    Term range = {field.subject, term.scope};
    if (out_.reason != Reason::kFalse || !Evaluate(range).Is(Datum::Kind::kRange)) return;
    while (const std::optional<Term> origin = Origin(range)) range = *origin;
    if (const ValueId value = SubjectOf(range)) {
      out_.reason = Reason::kRange;
      const ValueId origin = state_.tracer.TraceBound(
          value, field.name == "min" ? FactTracer::Bound::kLower : FactTracer::Bound::kUpper, out_);
      const NodeId node = graph_.value(origin).producer;
      out_.gist = node ? graph_.op(node).name : graph_.name(origin);
      in_step_ = false;
    }
  }

  // The first value without a fixed shape that the term asks about, through names and arguments.
  ValueId UnfixedSubject(Term term) {
    if (exhausted()) return {};
    if (const std::optional<Term> origin = Origin(term)) return UnfixedSubject(*origin);
    if (const ValueId value = SubjectOf(term); value && !state_.tracer.HasFixedShape(value))
      return value;
    for (const Expr* part : PartsOf(*term.expr)) {
      if (const ValueId value = UnfixedSubject({part, term.scope})) return value;
    }
    return {};
  }

  // If an operand of the term holds a symbolic dimension: where that comes from.
  void NoteSymbols(Term term) {
    for (const Expr* part : PartsOf(*term.expr)) {
      // An index fails whatever the list's items are.
      if (term.expr->Is<IndexExpr>() && part == term.expr->Get<IndexExpr>().args[0]) continue;
      const Datum value = Evaluate({part, term.scope});
      const Datum* symbol = FindKind(value, Datum::Kind::kDim);
      if (symbol == nullptr || !out_.at_fault.empty()) continue;
      ValueId source = state_.tracer.InputWith(symbol->dim());
      if (!source) source = UnfixedSubject({part, term.scope});
      if (source) state_.tracer.TraceShape(source, out_);
    }
  }

  void NoteMissingFact(Term term) {
    if (const ValueId value = SubjectOf(term); value && !state_.facts.TypeOf(value).has_rank())
      return state_.tracer.TraceShape(value, out_);
    NoteSymbols(term);
    // What reads a node, as `fold(n)` and `n.axes` do, needs constant operands.
    const auto* field = term.expr->As<FieldExpr>();
    const auto* call = term.expr->As<CallExpr>();
    const bool takes_node =
        call != nullptr && !call->args.empty() && call->function->params[0] == types::kNode;
    if (field == nullptr && !takes_node) return;
    const Datum node = Evaluate({takes_node ? call->args[0] : field->subject, term.scope});
    if (!node.Is(Datum::Kind::kNode)) return;
    for (uint32_t i = 0; i < graph_.node(node.node()).num_operands; ++i) {
      const ValueId operand = graph_.operand(node.node(), i);
      if (!operand || graph_.constant(operand) != nullptr ||
          (field != nullptr && i != graph_.op(node.node()).FindArg(field->name)))
        continue;
      out_.at_fault.push_back(operand);
      Note(Cat(
          Describe(graph_, graph_.operand_use(node.node(), i)), " is ", Describe(graph_, operand),
          graph_.input_default(operand) != nullptr ? ", whose default a caller can override" : ""));
      return;
    }
  }

  const AttemptState& state_;
  const Graph& graph_;
  std::deque<CallFrame> scopes_;
  int evaluations_ = 0;
  bool in_step_ = false;
  Diagnosis out_;
};

}  // namespace

Diagnosis ExplainExpression(const AttemptState& state, const Expr& expr, const BindTarget* target) {
  return ExpressionExplainer(state).Explain(expr, target);
}

}  // namespace graft::explain
