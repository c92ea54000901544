// The forms of the language. Each does what engine/eval/interpreter.cc does.
#include "tools/prove/sizes/evaluation.h"

#include "tools/prove/sizes/formulas.h"

namespace graft::prove::sizes {
namespace {

using Kind = Datum::Kind;

// Whether the expression looks like a number, and builds nothing.
bool IsArithmetic(const Expr& expr) {
  if (const Datum* literal = expr.literal()) return literal->is_number();
  if (const auto* choice = expr.As<IfExpr>())
    return IsArithmetic(*choice->if_true) && IsArithmetic(*choice->if_false);
  return expr.Is<VariableExpr, HookExpr>() &&
         std::ranges::all_of(ChildrenOf(expr),
                             [](const Expr* part) { return IsArithmetic(*part); });
}

}  // namespace

Datum Evaluation::ValueOf(const Expr& expr, Frame& frame) {
  if (!sketch_.facts.budget().Spend(0, Budget::kStepsPerItem))
    sketch_.GiveUp("its expressions take too long");
  if (sketch_.has_ended()) return NotKnown();
  const auto value = [&](const Expr* part) { return ValueOf(*part, frame); };
  return expr.Visit(
      [](const LiteralExpr& literal) { return literal.value; },
      [&](const VariableExpr& variable) { return *frame[variable.slot]; },
      [&](const ArgExpr& name) { return DeclaredArg(name.arg); },
      [&](const HasArgExpr& has) {
        const Step& step = sketch_[declared_];
        const Datum stored = step.Stored(has.arg);
        if (stored.is_none()) return Datum::Bool(false);
        const bool may_stand_for_none =
            sketch_.IsOpaque(stored) || HasPlainDefault(*step.op, has.arg, step.version);
        return may_stand_for_none ? sketch_.Opaque() : Datum::Bool(true);
      },
      [&](const OutputCountExpr&) { return Datum::Int(sketch_[declared_].num_outputs); },
      [&](const ListExpr& list) { return ListOf(list, frame); },
      [&](const ComprehensionExpr& list) { return ListOf(list, frame); },
      [&](const IfExpr& choice) { return Choose(choice, frame); },
      [&](const AndExpr& all) { return Logic(all, false, frame); },
      [&](const OrExpr& any) { return Logic(any, true, frame); },
      [&](const NotExpr& negation) {
        const Datum operand = value(negation.operand);
        if (operand.Is(Kind::kBool)) return Datum::Bool(operand.is_false());
        const std::optional<Symbol> truth = Truth(operand);
        return truth ? sketch_.Add({terms_.Not(truth->value), truth->is_plain}) : NotKnown();
      },
      [&](const OrElseExpr& choice) {
        Datum first = value(choice.value);
        return first.is_none()           ? value(choice.fallback)
               : sketch_.IsOpaque(first) ? sketch_.Opaque()
                                         : first;
      },
      [&](const IsNoneExpr& test) {
        Datum datum = value(test.operand);
        if (sketch_.IsOpaque(datum)) return sketch_.Opaque();
        if (const Symbol* symbol = sketch_.SymbolIn(datum); symbol && !symbol->is_size)
          Rely(symbol->is_plain);
        return datum.is_unknown() ? datum : Datum::Bool(datum.is_none());
      },
      [&](const SameValueExpr& test) { return Same(value(test.left), value(test.right)); },
      [&](const MatchesExpr& test) { return Matches(test, frame); },
      [&](const FieldExpr& field) { return Field(value(field.subject), field.name); },
      [&](const HookExpr& call) {
        Datum::List args;
        for (const Expr* arg : call.args) args.push_back(value(arg));
        return Call(call, std::move(args));
      },
      [&](const ApplyExpr& call) {
        Frame inner(call.function->frame_size);
        for (size_t i = 0; i < call.args.size(); ++i) inner[i] = value(call.args[i]);
        return ValueOf(*call.function->body, inner);
      },
      [&](const BuildExpr& build) { return NewNode(build, build.op, Datum(), frame); },
      [&](const RebuildExpr& again) { return NewNode(again, nullptr, value(again.base), frame); });
}

std::optional<Symbol> Evaluation::Truth(const Datum& datum) {
  if (sketch_.IsOpaque(datum))
    return Symbol{sketch_.Fresh(DType::kBool), sketch_.Fresh(DType::kBool)};
  std::optional<Symbol> symbol = sketch_.Scalar(datum);
  return symbol && terms_[symbol->value].is_truth ? symbol : std::nullopt;
}

Term Evaluation::Holds(const Expr& condition, Frame& frame) {
  const std::optional<Symbol> truth = Truth(ValueOf(condition, frame));
  return truth ? truth->value : Terms::kFalse;
}

std::optional<bool> Evaluation::Branch(const Expr& condition, Frame& frame) {
  const std::optional<Symbol> truth = Truth(ValueOf(condition, frame));
  if (!truth) return std::nullopt;
  Rely(truth->is_plain);
  return sketch_.Decide(truth->value);
}

// A choice between two numbers stays within one case.
Datum Evaluation::Choose(const IfExpr& choice, Frame& frame) {
  const std::optional<Symbol> truth = Truth(ValueOf(*choice.condition, frame));
  if (!truth) return NotKnown();
  Rely(truth->is_plain);
  if (!sketch_.IntegerIn(truth->value) && IsArithmetic(*choice.if_true) &&
      IsArithmetic(*choice.if_false)) {
    const std::optional<Symbol> a = sketch_.Scalar(ValueOf(*choice.if_true, frame));
    const std::optional<Symbol> b = sketch_.Scalar(ValueOf(*choice.if_false, frame));
    if (a && b && terms_[a->value].is_truth == terms_[b->value].is_truth) {
      return sketch_.Add({terms_.Choice(truth->value, a->value, b->value),
                          terms_.Choice(truth->value, a->is_plain, b->is_plain)});
    }
  }
  return ValueOf(sketch_.Decide(truth->value) ? *choice.if_true : *choice.if_false, frame);
}

Datum Evaluation::Logic(const LogicExpr& logic, bool decisive, Frame& frame) {
  Datum::List truths;
  for (const Expr* operand : logic.operands) {
    Datum datum = ValueOf(*operand, frame);
    if (datum == Datum::Bool(decisive)) return datum;
    const std::optional<Symbol> truth = Truth(datum);
    truths.push_back(!truth ? NotKnown() : sketch_.IsOpaque(datum) ? sketch_.Add(*truth) : datum);
  }
  return Quantify(decisive, truths);
}

Datum Evaluation::Items(const Datum& datum) {
  if (datum.Is(Kind::kList) || sketch_.IsOpaque(datum)) return datum;
  if (datum.Is(Kind::kNode)) {
    Datum::List outputs;
    for (const ValueId output : sketch_[datum.node()].outputs) outputs.push_back(Datum::Of(output));
    return Datum::Of(std::move(outputs));
  }
  Datum rows = datum.Is(Kind::kTensor)  ? ToNested(datum.tensor())
               : datum.Is(Kind::kValue) ? Nested(datum.value())
                                        : Datum();
  return rows.Is(Kind::kList) || sketch_.IsOpaque(rows) ? rows : NotKnown();
}

Datum Evaluation::Field(const Datum& subject, const std::string& name) {
  if (sketch_.IsOpaque(subject)) return sketch_.Opaque();
  if (subject.Is(Kind::kList)) {
    Datum::List fields;
    for (const Datum& item : subject.list()) fields.push_back(Field(item, name));
    return Datum::Of(std::move(fields));
  }
  const int index = subject.Is(Kind::kNode) ? sketch_[subject.node()].op->FindArg(name) : -1;
  return index < 0 ? NotKnown() : Arg(subject.node(), index);
}

// Two constants are the same value if they are equal.
Datum Evaluation::Same(const Datum& a, const Datum& b) {
  if (a.is_none() || b.is_none()) {
    const bool is_opaque = sketch_.IsOpaque(a) || sketch_.IsOpaque(b);
    return is_opaque ? sketch_.Opaque() : Datum::Bool(a.is_none() && b.is_none());
  }
  const ValueId first = sketch_.ValueIn(a);
  const ValueId second = sketch_.ValueIn(b);
  if (!first || !second) return sketch_.Opaque();
  if (first == second) return Datum::Bool(true);
  const Term may_be = terms_.And(sketch_[first].is_constant, sketch_[second].is_constant);
  return sketch_.Plain(may_be == Terms::kFalse ? may_be
                                               : terms_.And(may_be, sketch_.Fresh(DType::kBool)));
}

}  // namespace graft::prove::sizes
