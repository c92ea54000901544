// The forms of the language. Each does what engine/eval/interpreter.cc does, and branches where
// that would need the value of an unknown.
#include "tools/prove/symbolic/expressions.h"

#include "engine/eval/interpreter.h"
#include "engine/ir/equality.h"
#include "engine/program/pattern.h"

namespace graft::prove {
namespace {

using Kind = Datum::Kind;

// No arithmetic on two of these is undefined, and every type holds it.
constexpr double kWitness = 7;
constexpr std::string_view kMark = "unknowns ";

}  // namespace

Datum Expressions::Of(ArrayRef array) {
  symbolic_.push_back({std::move(array)});
  return Datum::Opaque(Cat(kMark, symbolic_.size() - 1));
}

Datum Expressions::Of(Element number, DType dtype, bool is_magnitude) {
  if (number.is_truth() && number.constant()) return Datum::Bool(number.value == Terms::kTrue);
  return Of(Share(
      {.dtype = dtype, .elements = {number}, .is_number = true, .is_magnitude = is_magnitude}));
}

Datum Expressions::OfTruth(Term truth) { return Of({&terms_, truth}, DType::kBool); }

Datum Expressions::CannotForesee(std::string reason) {
  Datum datum = Of(nullptr);
  symbolic_.back().reason = std::move(reason);
  return datum;
}

const Expressions::Symbolic* Expressions::Find(const Datum& datum) const {
  if (!datum.Is(Kind::kOpaque) || !datum.text().starts_with(kMark)) return nullptr;
  return &symbolic_[std::stoul(std::string(datum.text().substr(kMark.size())))];
}

const std::string* Expressions::Unforeseeable(const Datum& datum) const {
  if (const Symbolic* found = Find(datum)) return found->array ? nullptr : &found->reason;
  for (size_t i = 0; datum.Is(Kind::kList) && i < datum.list().size(); ++i) {
    if (const std::string* reason = Unforeseeable(datum.list()[i])) return reason;
  }
  return nullptr;
}

bool Expressions::HasUnknowns(const Datum& datum) {
  if (datum.Is(Kind::kList))
    return std::ranges::any_of(datum.list(), [this](const Datum& d) { return HasUnknowns(d); });
  if (datum.Is(Kind::kNode)) return HasUnknowns(scene_.builder().Output(datum.node(), 0));
  return Find(datum) != nullptr || scene_.IsWitness(ValueIn(scene_.graph(), datum));
}

Datum Expressions::Witness(const Datum& datum) {
  if (datum.Is(Kind::kList)) {
    Datum::List items;
    for (const Datum& item : datum.list()) items.push_back(Witness(item));
    return Datum::Of(std::move(items));
  }
  const Symbolic* found = Find(datum);
  if (found == nullptr) return datum;
  if (found->array == nullptr) return NotKnown();
  const Array& array = *found->array;
  const Tensor tensor = Filled(array.dtype, array.shape, kWitness);
  return array.is_number ? ElementOf(tensor, 0) : Datum::Of(tensor);
}

absl::StatusOr<ArrayRef> Expressions::ArrayIn(const Datum& datum) {
  if (const Symbolic* found = Find(datum)) {
    if (found->array == nullptr) return Unsupported(found->reason);
    return found->array;
  }
  if (datum.Is(Kind::kNode)) return ArrayIn(scene_.builder().Output(datum.node(), 0));
  if (const ValueId value = ValueIn(scene_.graph(), datum)) return scene_.ArrayOf(value);
  if (datum.Is(Kind::kList) && HasUnknowns(datum)) {
    Array stack = {DType::kF64};
    for (const Datum& item : datum.list()) {
      GRAFT_ASSIGN(const ArrayRef row, ArrayIn(item));
      if (!stack.elements.empty() && stack.shape != row->shape) return Invalid("a list is ragged");
      stack.shape = row->shape;
      stack.dtype = row->dtype;
      std::ranges::copy(row->elements, std::back_inserter(stack.elements));
    }
    stack.shape.insert(stack.shape.begin(), std::ssize(datum.list()));
    return Share(std::move(stack));
  }
  if (datum.Is(Kind::kFloat)) {
    return Share({.dtype = DType::kF64,
                  .elements = {context_.Constant(datum.as_double(), DType::kF32)},
                  .is_number = true});
  }
  GRAFT_ASSIGN(const Tensor tensor, ToTensor(datum));
  GRAFT_ASSIGN(Array array, context_.Constants(tensor));
  array.is_number = datum.Is(Kind::kInt) || datum.Is(Kind::kBool);
  return Share(std::move(array));
}

Datum Expressions::Untagged(const Datum& datum) {
  if (datum.Is(Kind::kList)) {
    Datum::List items;
    for (const Datum& item : datum.list()) items.push_back(Untagged(item));
    return std::ranges::count(items, Kind::kOpaque, &Datum::kind) +
                       std::ranges::count(items, Kind::kList, &Datum::kind) ==
                   0
               ? datum
               : Datum::Of(std::move(items));
  }
  const ArrayRef* tagged = context_.FindTag(datum);
  if (tagged == nullptr) return datum;
  if (*tagged == nullptr) return CannotForesee("it reads a constant through a named argument");
  return Of((*tagged)->elements[0], datum.Is(Kind::kInt) ? DType::kI64 : DType::kF64);
}

Datum Expressions::ByEngine(const Expr& form, std::span<const Datum> slots) {
  Frame frame(slots.begin(), slots.end());
  return Interpreter(scene_.facts(), frame, version_, &scene_.builder(), declared_).Evaluate(form);
}

Datum Expressions::ByEngine(const HookExpr& call, std::span<const Datum> args) {
  const std::optional<Expr> plain = CallOnSlots(call, args.size());
  return plain ? ByEngine(*plain, args) : CannotForesee(Cat('`', call.name, "` takes too much"));
}

Datum Expressions::Evaluate(const Expr& expr, Frame& frame, DType dtype) {
  if (!scene_.facts().budget().Spend(0, Budget::kStepsPerItem))
    return CannotForesee("its expressions take too long");
  const auto value = [&](const Expr* part) { return Evaluate(*part, frame); };
  Datum::List items;
  return expr.Visit(
      [](const LiteralExpr& literal) { return literal.value; },
      [&](const VariableExpr& variable) { return *frame[variable.slot]; },
      [&](const ArgExpr& name) {
        const bool is_value = name.arg < declared_->op->num_operands &&
                              declared_->op->args[name.arg].kind == ArgKind::kAny;
        return is_value ? ByEngine(expr, {}) : Argument(*declared_, name.arg);
      },
      [&](const HasArgExpr&) { return ByEngine(expr, {}); },
      [&](const OutputCountExpr&) { return ByEngine(expr, {}); },
      [&](const ListExpr& list) { return ListOf(list, frame); },
      [&](const ComprehensionExpr& list) { return ListOf(list, frame); },
      [&](const IfExpr& choice) {
        const std::optional<bool> holds = Branch(*choice.condition, frame);
        if (!holds) return NotKnown();
        return Evaluate(*holds ? *choice.if_true : *choice.if_false, frame, dtype);
      },
      [&](const AndExpr& all) { return Logic(all, false, frame); },
      [&](const OrExpr& any) { return Logic(any, true, frame); },
      [&](const NotExpr& negation) {
        const std::optional<Term> condition = Condition(*negation.operand, frame);
        return condition ? OfTruth(terms_.Not(*condition)) : NotKnown();
      },
      [&](const OrElseExpr& choice) {
        Datum first = value(choice.value);
        return first.is_none() ? value(choice.fallback) : first;
      },
      [&](const IsNoneExpr& test) {
        Datum datum = value(test.operand);
        if (Find(datum) != nullptr && Unforeseeable(datum) != nullptr) return datum;
        return datum.is_unknown() && !datum.unresolved() ? datum : Datum::Bool(datum.is_none());
      },
      [&](const SameValueExpr& test) { return Same(value(test.left), value(test.right)); },
      [&](const MatchesExpr& test) { return Matches(test, frame); },
      [&](const FieldExpr& field) {
        const auto* call = field.subject->As<CallExpr>();
        if (call == nullptr || call->name != "range")
          return Field(value(field.subject), field.name);
        const Datum subject = value(call->args[0]);
        const ValueId bounded = ValueIn(scene_.graph(), subject);
        return bounded ? RangeEnd(bounded, field.name == "min") : Call(*call, {subject});
      },
      [&](const HookExpr& call) {
        if (std::optional<Datum> answer = CompareAnySizes(call, frame)) return *std::move(answer);
        for (const Expr* arg : call.args) items.push_back(value(arg));
        return Call(call, std::move(items));
      },
      [&](const ApplyExpr& call) {
        Frame inner(call.function->frame_size);
        for (size_t i = 0; i < call.args.size(); ++i) inner[i] = value(call.args[i]);
        return Evaluate(*call.function->body, inner);
      },
      [&](const BuildExpr& build) { return NewNode(build, build.op, Datum(), frame, dtype); },
      [&](const RebuildExpr& again) {
        return NewNode(again, nullptr, value(again.base), frame, dtype);
      });
}

std::optional<Term> Expressions::Condition(const Expr& expr, Frame& frame) {
  const Datum datum = Evaluate(expr, frame);
  if (datum.Is(Kind::kBool)) return Terms::Truth(datum.is_true());
  const Symbolic* found = Find(datum);
  if (found == nullptr) return std::nullopt;
  if (found->array == nullptr) return path_.Fresh(DType::kBool);
  if (!found->array->is_number || !found->array->elements[0].is_truth()) return std::nullopt;
  return found->array->elements[0].value;
}

std::optional<bool> Expressions::Branch(const Expr& condition, Frame& frame) {
  const std::optional<Term> truth = Condition(condition, frame);
  return truth ? std::optional(path_.Decide(*truth)) : std::nullopt;
}

bool Expressions::Require(const Expr& condition, Frame& frame) {
  if (const auto* all = condition.As<AndExpr>())
    return std::ranges::all_of(all->operands,
                               [&](const Expr* one) { return Require(*one, frame); });
  path_.Assume(Condition(condition, frame).value_or(Terms::kFalse));
  return path_.given() != Terms::kFalse;
}

// One `decisive` operand settles the result, even beside an unknown one.
Datum Expressions::Logic(const LogicExpr& logic, bool decisive, Frame& frame) {
  Term settled = Terms::kFalse;
  bool has_unknown = false;
  for (const Expr* operand : logic.operands) {
    const std::optional<Term> condition = Condition(*operand, frame);
    has_unknown |= !condition;
    if (condition) settled = terms_.Or(settled, decisive ? *condition : terms_.Not(*condition));
    if (settled == Terms::kTrue) break;
  }
  if (has_unknown) return path_.Decide(settled) ? Datum::Bool(decisive) : NotKnown();
  return OfTruth(decisive ? settled : terms_.Not(settled));
}

// Returns a list's items, an array's rows or a node's outputs, as a list.
Datum Expressions::Items(const Datum& datum) {
  if (datum.Is(Kind::kList) || (Find(datum) != nullptr && Unforeseeable(datum) != nullptr))
    return datum;
  if (stance_.any_size && !datum.Is(Kind::kNode) && IsTensor(datum) && Find(datum) == nullptr)
    return CannotForesee("it lists the rows of a constant");
  if (datum.Is(Kind::kNode) || !HasUnknowns(datum)) {
    NoteIfInput(datum);
    static const Expr kSlot = Slot(0);
    static const Expr kSpread = {ListExpr{{{&kSlot, true}}}};
    return ByEngine(kSpread, {&datum, 1});
  }
  const absl::StatusOr<ArrayRef> found = ArrayIn(datum);
  if (!found.ok()) return CannotForesee(std::string(found.status().message()));
  return stance_.any_size ? CannotForesee("it lists the rows of a constant") : Rows(**found);
}

Datum Expressions::Rows(const Array& array) {
  if (array.shape.empty()) return NotKnown();
  Datum::List rows;
  for (int64_t i = 0; i < array.shape[0]; ++i) {
    const auto row = std::span(array.elements)
                         .subspan(i * array.size() / array.shape[0], array.size() / array.shape[0]);
    rows.push_back(array.shape.size() == 1 ? Of(row[0], array.dtype)
                                           : Rows({array.dtype,
                                                   {array.shape.begin() + 1, array.shape.end()},
                                                   {row.begin(), row.end()}}));
  }
  return Datum::Of(std::move(rows));
}

Datum Expressions::Argument(const Instance& node, int index) {
  const bool is_operand = index < node.op->num_operands;
  const ValueId operand =
      is_operand && index < node.operands.size() ? node.operands[index] : ValueId();
  // When a meaning is evaluated, all its operands are known.
  const bool is_input = operand && scene_.graph().constant(operand) == nullptr;
  if (!scene_.IsWitness(operand) && !(is_input && &node == declared_)) {
    if (is_input) NoteIfInput(Datum::Of(operand));
    const Datum plain = scene_.facts().Arg(node, index);
    return is_operand ? plain : Untagged(plain);
  }
  const absl::StatusOr<ArrayRef> array = scene_.ArrayOf(operand);
  const ArgKind kind = node.op->args[index].kind;
  if (array.ok() && (*array)->size() == 1 && (kind == ArgKind::kNumber || kind == ArgKind::kFloat))
    return Of((*array)->elements[0], IsFloat((*array)->dtype)     ? DType::kF64
                                     : IsInteger((*array)->dtype) ? DType::kI64
                                                                  : DType::kBool);
  return CannotForesee(Cat("it reads the `", node.op->args[index].name, "` of ", node.op->name));
}

Datum Expressions::Field(const Datum& subject, const std::string& name) {
  if (Find(subject) != nullptr) return Unforeseeable(subject) != nullptr ? subject : NotKnown();
  if (subject.Is(Kind::kList)) {
    Datum::List fields;
    for (const Datum& item : subject.list()) fields.push_back(Field(item, name));
    return Datum::Of(std::move(fields));
  }
  const int index = subject.Is(Kind::kNode) ? scene_.graph().op(subject.node()).FindArg(name) : -1;
  return index < 0 ? NotKnown() : Argument(NodeInstance(scene_.graph(), subject.node()), index);
}

Datum Expressions::Same(const Datum& a, const Datum& b) {
  for (const Datum* side : {&a, &b}) {
    if (Unforeseeable(*side) != nullptr) return *side;
  }
  if (a.is_none() || b.is_none()) return Datum::Bool(a.is_none() && b.is_none());
  const Graph& graph = scene_.graph();
  const ValueId first = ValueIn(graph, a);
  const ValueId second = ValueIn(graph, b);
  if (!first || !second) return NotKnown();
  if (first == second || (!scene_.IsWitness(first) && !scene_.IsWitness(second)))
    return Datum::Bool(SameValue(graph, first, second));
  if (stance_.any_size) return CannotForesee("it compares two constants");
  if (!graph.constant(first) || !graph.constant(second) ||
      graph.constant(first)->type() != graph.constant(second)->type())
    return Datum::Bool(false);
  const absl::StatusOr<ArrayRef> x = scene_.ArrayOf(first);
  const absl::StatusOr<ArrayRef> y = scene_.ArrayOf(second);
  if (!x.ok() || !y.ok()) return CannotForesee("it compares constants that have no terms");
  Term all = Terms::kTrue;
  for (int64_t i = 0; i < (*x)->size(); ++i)
    all = terms_.And(all, Equal((*x)->elements[i], (*y)->elements[i]).value);
  return OfTruth(all);
}

Datum Expressions::Matches(const MatchesExpr& test, Frame& frame) {
  const Datum subject = Evaluate(*test.subject, frame);
  bool needs_unknowns = Find(subject) != nullptr;
  bool wants_constant = false;
  ForEachPart(*test.pattern, [&](const Pattern& part) {
    const int slot = SlotOf(part);
    needs_unknowns |= slot >= 0 && slot < frame.size() && frame[slot] && Find(*frame[slot]);
    const auto* leaf = part.As<LeafPattern>();
    wants_constant |= (leaf != nullptr && leaf->constant) || part.Is<LiteralPattern>();
  });
  if (const ValueId value = ValueIn(scene_.graph(), subject); value && wants_constant) {
    NoteIfInput(subject);
    const NodeId node = scene_.graph().value(value).producer;
    for (const ValueId operand : node ? scene_.graph().Operands(node) : std::vector<ValueId>())
      NoteIfInput(Datum::Of(operand));
  }
  if (needs_unknowns) return CannotForesee("an `is` compares unknown numbers");
  const Expr slot = Slot(static_cast<int>(frame.size()));
  Frame wider = frame;
  wider.emplace_back(subject);
  return Interpreter(scene_.facts(), wider, version_, &scene_.builder(), declared_)
      .Evaluate({MatchesExpr{&slot, test.pattern}});
}

void Expressions::NoteIfInput(const Datum& datum) {
  if (datum.Is(Kind::kList)) {
    for (const Datum& item : datum.list()) NoteIfInput(item);
  } else if (datum.Is(Kind::kValue) &&
             scene_.graph().value(datum.value()).kind == ValueKind::kInput) {
    curiosity_.about_constness.insert(datum.value());
  }
}

}  // namespace graft::prove
