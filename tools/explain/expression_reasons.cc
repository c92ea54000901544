// Why a condition is not true, or an expression unknown: its parts are evaluated again, down to the
// comparison that decided or the fact that was missing.
#include "engine/eval/interpreter.h"
#include "engine/ir/equality.h"
#include "tools/describe/describe.h"
#include "tools/explain/reasons.h"

namespace graft::why {
namespace {

using Kind = Expr::Kind;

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

bool Binds(const Target& target, int slot) {
  return target.slot == slot || std::ranges::any_of(target.items, [slot](const Target& item) {
           return Binds(item, slot);
         });
}

// The parts that have a value of their own. A comprehension's need its variables bound.
std::vector<const Expr*> PartsOf(const Expr& expr) {
  if (expr.kind == Kind::kComprehension) return {};
  std::vector<const Expr*> parts;
  for (const Expr* child : expr.children)
    parts.push_back(child->kind == Kind::kSpread ? child->children[0] : child);
  for (const Expr::Named& named : expr.named) parts.push_back(named.value);
  return parts;
}

class ExpressionExplainer {
 public:
  explicit ExpressionExplainer(const Scene& scene) : scene_(scene), graph_(scene.facts.graph()) {}

  Finding Explain(const Expr& expr, const Target* target) {
    Scope scope = {scene_.frame};
    Term term = {&expr, &scope};
    const Datum value = Evaluate(term);
    while (term.expr->kind == Kind::kAnd && value.is_false()) {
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
  struct Scope {
    Frame frame;
    Scope* caller = nullptr;
    const Expr* call = nullptr;
  };
  struct Term {
    const Expr* expr;
    Scope* scope;
  };
  using Test = absl::FunctionRef<bool(const Datum&)>;

  // What it builds stays, since the value may refer to it. The attempt rolls that back.
  Datum Evaluate(Term term) {
    ++evaluations_;
    scene_.facts.budget().Renew();
    return Interpreter(scene_.facts, term.scope->frame, scene_.version, &scene_.builder)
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
    const Scope& scope = *term.scope;
    if (term.expr->kind != Kind::kVariable) return std::nullopt;
    if (scope.caller != nullptr) {
      if (term.expr->index >= scope.call->children.size()) return std::nullopt;
      return Term{scope.call->children[term.expr->index], scope.caller};
    }
    for (const Clause& clause : scene_.rule.clauses) {
      if (clause.kind == Clause::Kind::kLet && Binds(clause.target, term.expr->index))
        return Term{clause.expr, term.scope};
    }
    return std::nullopt;
  }

  Term Enter(Term call) {
    Scope& scope =
        scopes_.emplace_back(Scope{Frame(call.expr->defined->frame_size), call.scope, call.expr});
    for (size_t i = 0; i < call.expr->children.size(); ++i)
      scope.frame[i] = Evaluate({call.expr->children[i], call.scope});
    return {call.expr->defined->body, &scope};
  }

  // The first item of a list or comprehension that passes the test, with its variables left bound;
  // or a filter or source that is unknown.
  std::optional<Term> ItemWhere(Term list, Test test, size_t clause = 1) {
    if (list.expr->kind != Kind::kComprehension) return PartWhere(list, test);
    const std::vector<const Expr*>& parts = list.expr->children;
    const Expr& part = *parts[clause == parts.size() ? 0 : clause];
    // A name that is carried from round to round has its values only while the whole is evaluated.
    if (std::ranges::any_of(parts, [](const Expr* e) { return e->kind == Kind::kFor && e->index; }))
      return std::nullopt;
    const bool wraps = part.kind == Kind::kFor || part.kind == Kind::kSpread;
    const Term term = {wraps ? part.children[0] : &part, list.scope};
    Datum value = Evaluate(term);
    if (clause == parts.size()) return test(value) ? std::optional(term) : std::nullopt;
    if (value.is_unknown()) return term;
    if (part.kind != Kind::kFor)
      return value.is_true() ? ItemWhere(list, test, clause + 1) : std::nullopt;
    if (value.Is(Datum::Kind::kTensor)) value = ToNested(value.tensor());
    Interpreter binder(scene_.facts, list.scope->frame, scene_.version, &scene_.builder);
    for (size_t i = 0; value.Is(Datum::Kind::kList) && i < value.list().size() && !exhausted();
         ++i) {
      if (!binder.Bind(part.target, value.list()[i])) break;
      if (const std::optional<Term> found = ItemWhere(list, test, clause + 1)) {
        Note(
            Cat("in the round of ", Quote(part.span), " with ", Describe(graph_, value.list()[i])));
        return found;
      }
    }
    return std::nullopt;
  }

  // The part that makes the term unknown, if it is not the term's own doing.
  std::optional<Term> UnknownPart(Term term) {
    switch (term.expr->kind) {
      case Kind::kVariable:
        return Origin(term);
      case Kind::kApply:
        return Enter(term);
      case Kind::kComprehension:
        return ItemWhere(term, HasUnknown);
      case Kind::kIf: {
        const Datum condition = Evaluate({term.expr->children[0], term.scope});
        const int part = condition.is_true() ? 1 : condition.is_false() ? 2 : 0;
        return Term{term.expr->children[part], term.scope};
      }
      default:
        return PartWhere(term, HasUnknown);
    }
  }

  void FollowUnknown(Term term) {
    while (!exhausted()) {
      const std::optional<Term> part = UnknownPart(term);
      if (!part) break;
      term = *part;
      if (term.scope->caller == nullptr) out_.span = term.expr->span;
    }
    const Datum value = Evaluate(term);
    const Datum* unknown = FindKind(value, Datum::Kind::kUnknown);
    const std::string why =
        unknown != nullptr ? std::string(unknown->text()) : "it is not a boolean";
    const bool is_refusal = term.expr->kind == Kind::kBuild || term.expr->kind == Kind::kRebuild;
    if (is_refusal) out_.reason = Reason::kRefused;
    out_.gist = why;
    out_.message = is_refusal ? Cat("the rewrite is refused: ", why)
                              : Cat(Quote(out_.span), " is unknown: ", why);
    if (term.scope->caller != nullptr)
      NoteStep(Cat("it comes down to ", Quote(term.expr->span)), term.expr->span);
    if (is_refusal) return NoteRequirements(term, why);
    NoteParts(term, 0);
    NoteMissingFact(term);
    NoteComparison(term);
  }

  // If the term compares sizes, or lists of them: the facts that would make it true.
  void NoteComparison(Term term) {
    const std::vector<const Expr*>& parts = term.expr->children;
    if (term.expr->kind != Kind::kCall || parts.size() != 2) return;
    for (const std::string_view sign : {"==", ">=", "<=", ">", "<"}) {
      if (term.expr->name == sign)
        AddComparisons(Evaluate({parts[0], term.scope}), sign, Evaluate({parts[1], term.scope}));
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

  // For a node that could not be built: what an old opset asks of its operator.
  void NoteRequirements(Term term, std::string_view refusal) {
    const OpDef* op = term.expr->op;
    if (term.expr->kind == Kind::kRebuild) {
      const Datum base = Evaluate({term.expr->children[0], term.scope});
      op = base.Is(Datum::Kind::kNode) ? &graph_.op(base.node()) : nullptr;
    }
    if (op == nullptr || !refusal.ends_with(Cat("express this ", op->name))) return;
    const int version = graph_.VersionOf(*op->dialect, graph_.node(scene_.matched[0].node).region);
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
    const auto is_kind = [&](size_t i, std::initializer_list<Kind> kinds) {
      return std::ranges::count(kinds, expr.children[i]->kind) > 0;
    };
    if (expr.kind == Kind::kLiteral) return;
    if (expr.kind == Kind::kApply) return follow(Enter(term));
    if (const std::optional<Term> origin = Origin(term)) return follow(*origin);
    if (expr.kind == Kind::kIf) {
      const Datum condition = Evaluate({expr.children[0], term.scope});
      const Term branch = {expr.children[condition.is_true() ? 1 : 2], term.scope};
      if (branch.expr->kind == Kind::kLiteral)
        FollowKnown({expr.children[0], term.scope}, condition);
      return follow(branch);
    }
    if (expr.kind == Kind::kAnd || expr.kind == Kind::kOr) {
      // Either one operand settles it, or it takes them all.
      const bool by_one = value.is_true() == (expr.kind == Kind::kOr);
      for (const Expr* child : expr.children) {
        if (!same(Evaluate({child, term.scope}))) continue;
        FollowKnown({child, term.scope}, value);
        if (by_one) break;
      }
      return;
    }
    // `!=` and `not in` are a kNot over a part with the same text.
    const bool is_spelled_not =
        expr.kind == Kind::kNot && expr.children[0]->span.text() != expr.span.text();
    if (is_spelled_not) return follow({expr.children[0], term.scope});
    if (expr.kind == Kind::kCall && expr.children.size() == 1 &&
        is_kind(0, {Kind::kList, Kind::kComprehension})) {  // `all` or `any`.
      if (const std::optional<Term> item = ItemWhere({expr.children[0], term.scope}, same))
        return FollowKnown(*item, value);
    }
    if (expr.span.text() != out_.span.text()) {
      NoteStep(Cat(Quote(expr.span), " is ", Describe(graph_, value)),
               term.scope->caller != nullptr ? expr.span : Span());
    }
    if (expr.kind == Kind::kNot) term.expr = expr.children[0];
    NoteParts(term, 0);
    if (term.expr->kind == Kind::kCall && term.expr->children.size() == 1) NoteSymbols(term);
    // `provably(c)` is false where c is unknown.
    if (term.expr->kind == Kind::kCall && term.expr->children.size() == 1)
      NoteComparison({term.expr->children[0], term.scope});
  }

  // The values of a term's operands, and further down those of its names and of what it asks about
  // the graph.
  void NoteParts(Term term, int depth) {
    constexpr int kMaxDepth = 4;
    if (depth > kMaxDepth || exhausted()) return;
    for (const Expr* expr : PartsOf(*term.expr)) {
      if (expr->kind == Kind::kLiteral) continue;
      const Term part = {expr, term.scope};
      const Datum value = Evaluate(part);
      const std::optional<Term> origin = Origin(part);
      const bool is_fact = expr->kind == Kind::kField || SubjectOf(part);
      const bool is_new = origin && origin->expr->span.text() != expr->span.text();
      if (!value.Is(Datum::Kind::kRange) &&
          (depth == 0 || is_fact || expr->kind == Kind::kVariable)) {
        Note(Cat(Quote(expr->span), " is ", Describe(graph_, value),
                 is_new ? Cat(", from ", Quote(origin->expr->span)) : ""),
             {}, in_step_);
      }
      if (expr->kind == Kind::kField) {
        NoteBound(part);
      } else if (origin && value.is_none()) {
        FollowNone(*origin);
      } else if (origin && origin->expr->kind == Kind::kField) {
        NoteBound(*origin);
      } else if (origin && term.scope->caller == nullptr) {
        NoteParts(*origin, depth + 3);
      } else if (!is_fact) {
        NoteParts(part, depth + 1);
      }
    }
  }

  void FollowNone(Term term) {
    const bool chooses = term.expr->kind == Kind::kApply || term.expr->kind == Kind::kIf;
    chooses ? FollowKnown(term, Datum()) : NoteParts(term, 0);
  }

  // The computed value that a call such as `shape(x)` asks about, or none.
  ValueId SubjectOf(Term term) {
    if (term.expr->kind != Kind::kCall || term.expr->children.size() != 1) return {};
    const Datum subject = Evaluate({term.expr->children[0], term.scope});
    return subject.Is(Datum::Kind::kTensor) ? ValueId() : ValueIn(graph_, subject);
  }

  // For `range(x).min`.
  void NoteBound(Term field) {
    Term range = {field.expr->children[0], field.scope};
    if (out_.reason != Reason::kFalse || !Evaluate(range).Is(Datum::Kind::kRange)) return;
    while (const std::optional<Term> origin = Origin(range)) range = *origin;
    if (const ValueId value = SubjectOf(range)) {
      out_.reason = Reason::kRange;
      const ValueId origin = scene_.upstream.TraceBound(
          value, field.expr->name == "min" ? Upstream::Bound::kLower : Upstream::Bound::kUpper,
          out_);
      const NodeId node = graph_.value(origin).producer;
      out_.gist = node ? graph_.op(node).name : graph_.name(origin);
      in_step_ = false;
    }
  }

  // The first value without a fixed shape that the term asks about, through names and arguments.
  ValueId UnfixedSubject(Term term) {
    if (exhausted()) return {};
    if (const std::optional<Term> origin = Origin(term)) return UnfixedSubject(*origin);
    if (const ValueId value = SubjectOf(term); value && !scene_.upstream.HasFixedShape(value))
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
      if (term.expr->kind == Kind::kIndex && part == term.expr->children[0]) continue;
      const Datum value = Evaluate({part, term.scope});
      const Datum* symbol = FindKind(value, Datum::Kind::kDim);
      if (symbol == nullptr || !out_.at_fault.empty()) continue;
      ValueId source = scene_.upstream.InputWith(symbol->dim());
      if (!source) source = UnfixedSubject({part, term.scope});
      if (source) scene_.upstream.TraceShape(source, out_);
    }
  }

  void NoteMissingFact(Term term) {
    if (const ValueId value = SubjectOf(term); value && !scene_.facts.TypeOf(value).has_rank())
      return scene_.upstream.TraceShape(value, out_);
    NoteSymbols(term);
    if (term.expr->kind != Kind::kCall && term.expr->kind != Kind::kField) return;
    // What reads a node, as `fold(n)` and `n.axes` do, needs constant operands.
    const bool reads_node =
        term.expr->kind == Kind::kField ||
        (!term.expr->children.empty() && term.expr->function->params[0] == types::kNode);
    const Datum node = reads_node ? Evaluate({term.expr->children[0], term.scope}) : Datum();
    if (!node.Is(Datum::Kind::kNode)) return;
    const int field =
        term.expr->kind == Kind::kField ? graph_.op(node.node()).FindArg(term.expr->name) : -1;
    for (uint32_t i = 0; i < graph_.node(node.node()).num_operands; ++i) {
      const ValueId operand = graph_.operand(node.node(), i);
      if (!operand || graph_.constant(operand) != nullptr ||
          (term.expr->kind == Kind::kField && i != field))
        continue;
      out_.at_fault.push_back(operand);
      Note(Cat(
          Describe(graph_, graph_.operand_use(node.node(), i)), " is ", Describe(graph_, operand),
          graph_.input_default(operand) != nullptr ? ", whose default a caller can override" : ""));
      return;
    }
  }

  const Scene& scene_;
  const Graph& graph_;
  std::deque<Scope> scopes_;
  int evaluations_ = 0;
  bool in_step_ = false;
  Finding out_;
};

}  // namespace

Finding ExplainExpression(const Scene& scene, const Expr& expr, const Target* target) {
  return ExpressionExplainer(scene).Explain(expr, target);
}

}  // namespace graft::why
