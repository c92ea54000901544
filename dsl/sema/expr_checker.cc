// Names, operators, lists and control.
#include "dsl/sema/expr_checker.h"

#include "dsl/sema/pattern_checker.h"
#include "dsl/syntax/arguments.h"
#include "engine/eval/interpreter.h"

namespace graft {
namespace {

constexpr int kMaxDepth = 500;
constexpr StaticType kGraphValue = types::kValue | types::kNode;
constexpr StaticType kSequence = types::kList | types::kTensor;

// Whether it is one of `kinds` unless it is `none`.
bool Surely(StaticType type, StaticType kinds) {
  return type.Overlaps(kinds) && type.Within(kinds | types::kNone);
}

Syntax Spanning(const Syntax& first, const Syntax& last) {
  return {first.tag, {first.span.file, first.span.begin, last.span.end}};
}

// A node that is unpacked or indexed needs that many outputs.
void WantOutputs(const Expr* expr, int64_t count) {
  if (auto* node = const_cast<Expr*>(expr)->As<NewNodeExpr>())
    node->min_outputs = static_cast<int>(std::clamp<int64_t>(count, 0, 1 << 16));
  if (const auto* choice = expr->As<IfExpr>()) {
    WantOutputs(choice->if_true, count);
    WantOutputs(choice->if_false, count);
  }
}

}  // namespace

Typed ExprChecker::WithDepth(Typed whole, const Syntax& at, std::span<const Typed> parts) {
  for (const Typed& part : parts) whole.depth = std::max(whole.depth, part.depth + 1);
  return whole.depth > kMaxDepth ? Error(at, "this expression is nested too deep") : whole;
}

std::vector<const Expr*> ExprChecker::ExprsOf(std::span<const Typed> parts) {
  std::vector<const Expr*> exprs(parts.size());
  std::ranges::transform(parts, exprs.begin(), &Typed::expr);
  return exprs;
}

Typed ExprChecker::Literal(const Syntax& at, Datum value) {
  const StaticType type = value.is_unknown() ? types::kAny : StaticType::Of(value.kind());
  return Make(LiteralExpr{std::move(value)}, at, {}, type);
}

Typed ExprChecker::Check(const Syntax& syntax) {
  switch (syntax.tag) {
    case Tag::kName:
      return CheckName(syntax);
    case Tag::kCall:
      return CheckCall(syntax);
    case Tag::kList:
      return CheckList(syntax);
    case Tag::kInfix:
      return CheckInfix(syntax);
    case Tag::kSpread:
      return Error(syntax, "`...` spreads a list only into a list or into an operator's operands");
    case Tag::kIf: {
      const Typed parts[] = {CheckCondition(syntax[0]), Check(syntax[1]), Check(syntax[2])};
      return Make(IfExpr{parts[0].expr, parts[1].expr, parts[2].expr}, syntax, parts,
                  parts[1].type | parts[2].type);
    }
    case Tag::kOr:
    case Tag::kAnd:
    case Tag::kNot: {
      std::vector<Typed> parts;
      for (const Syntax& child : syntax.children) parts.push_back(CheckCondition(child));
      if (syntax.tag == Tag::kNot) return Make(NotExpr{parts[0].expr}, syntax, parts, types::kBool);
      return syntax.tag == Tag::kOr ? Make(OrExpr{{ExprsOf(parts)}}, syntax, parts, types::kBool)
                                    : Make(AndExpr{{ExprsOf(parts)}}, syntax, parts, types::kBool);
    }
    case Tag::kNegate: {
      const Typed operand = Check(syntax[0]);
      if (const Datum* number = operand.expr->literal()) {
        if (number->Is(Datum::Kind::kInt)) return Literal(syntax, Datum::Int(-number->as_int()));
        if (number->Is(Datum::Kind::kFloat))
          return Literal(syntax, Datum::Decimal(-number->as_double()));
      }
      return CallBuiltIn(syntax, "unary -", {&operand, 1});
    }
    case Tag::kPostfix: {
      Typed result = Check(syntax[0]);
      for (const Syntax& suffix : syntax.children.subspan(1)) {
        const Syntax at = Spanning(syntax[0], suffix);
        result = suffix.tag == Tag::kIndex ? CheckIndex(at, result, suffix)
                                           : CheckField(at, result, suffix[0]);
      }
      return result;
    }
    default:
      return Literal(syntax, LiteralValue(syntax, library_.diagnostics));
  }
}

Typed ExprChecker::CheckCondition(const Syntax& syntax) {
  const Typed condition = Check(syntax);
  if (condition.type.Overlaps(types::kBool)) return condition;
  return Error(syntax, "a condition is one boolean, but this is ", condition.type.ToString(),
               condition.type.Overlaps(kSequence) ? "; use `all(…)` or `any(…)`" : "");
}

Typed ExprChecker::CheckOperand(const Syntax& syntax) {
  const Typed operand = CheckItem(syntax);
  if (operand.type.Overlaps(kGraphValue | types::kArray | types::kString | types::kNone))
    return operand;
  return Error(syntax, "a value of the graph or a constant is needed here, but this is ",
               operand.type.ToString());
}

Typed ExprChecker::CheckName(const Syntax& syntax) {
  const std::string_view name = syntax.text();
  if (const Variable* variable = scope_.Find(name))
    return Make(VariableExpr{variable->slot}, syntax, {}, variable->type);
  if (declared_ != nullptr) {
    if (name == "output_count") return Make(OutputCountExpr{}, syntax, {}, types::kInt);
    if (const int index = declared_->FindArg(name); index >= 0) {
      const ArgDef& arg = declared_->args[index];
      const bool is_value = index < declared_->num_operands && arg.kind == ArgKind::kAny;
      const StaticType type = !is_value      ? TypeOfArg(arg)
                              : arg.variadic ? StaticType::ListOf(types::kValue)
                                             : types::kValue;
      return Make(ArgExpr{index}, syntax, {}, type | types::kNone);
    }
  }
  if (name == "_") return Error(syntax, "`_` binds nothing, so it has no value");
  if (Datum constant = library_.FindConstant(name); !constant.is_none())
    return Literal(syntax, std::move(constant));
  if (IsOperatorName(name)) {
    library_.Unknown(syntax, "name", library_.ConstantNames());
  } else {
    std::vector<std::string_view> candidates = scope_.Names();
    if (declared_ != nullptr) {
      for (const ArgDef& arg : declared_->args) candidates.push_back(arg.name);
    }
    library_.Misspelt(syntax, "name", candidates);
  }
  return Failed(syntax);
}

Typed ExprChecker::CheckInfix(const Syntax& syntax) {
  Typed left = Check(syntax[0]);
  if (syntax[1].tag == Tag::kIs) return CheckIs(syntax, left, syntax[1][0]);
  if (syntax.size() > 2 * kMaxDepth)
    return Error(syntax[2 * kMaxDepth - 1], "this expression has too many terms");
  for (size_t i = 1; i < syntax.size(); i += 2) {
    const std::string_view symbol = syntax[i].text();
    const Syntax at = Spanning(syntax[0], syntax[i + 1]);
    const Typed both[] = {left, Check(syntax[i + 1])};
    const bool negated = symbol == "!=" || symbol.starts_with("not");
    if (symbol == "??") {
      left = Make(OrElseExpr{both[0].expr, both[1].expr}, at, both,
                  both[0].type.Without(types::kNone) | both[1].type);
    } else if (symbol == "==" || symbol == "!=") {
      left = CheckEquality(at, both[0], both[1]);
      if (left.expr->Is<CallExpr>() && negated) return CallBuiltIn(at, "!=", both);
    } else {
      left = CallBuiltIn(at, negated ? "in" : symbol, both);
      if (symbol == "++") left.type.items = both[0].type.item().kinds | both[1].type.item().kinds;
    }
    if (negated) left = Make(NotExpr{left.expr, /*infix=*/true}, at, {&left, 1}, types::kBool);
  }
  return left;
}

Typed ExprChecker::CheckEquality(const Syntax& at, const Typed& left, const Typed& right) {
  const Typed both[] = {left, right};
  if (left.type == types::kNone || right.type == types::kNone) {
    const Typed& other = left.type == types::kNone ? right : left;
    return Make(IsNoneExpr{other.expr}, at, {&other, 1}, types::kBool);
  }
  const auto widened = [](StaticType type) {
    if (type.Overlaps(types::kTensor | kGraphValue)) type = type | kGraphValue;
    return (type.Overlaps(types::kArray) ? type | types::kArray : type).Without(types::kNone);
  };
  const bool of_graph = Surely(left.type, kGraphValue) || Surely(right.type, kGraphValue);
  if (!widened(left.type).Overlaps(widened(right.type))) {
    return Error(at, "this compares ", left.type.ToString(), " with ", right.type.ToString(),
                 ", which are never equal",
                 of_graph ? "; to look at a constant's elements, match it with `const`" : "");
  }
  return of_graph ? Make(SameValueExpr{left.expr, right.expr}, at, both, types::kBool)
                  : CallBuiltIn(at, "==", both);
}

Typed ExprChecker::CheckIs(const Syntax& at, const Typed& subject, const Syntax& pattern) {
  if (!Convertible(subject.type, types::kValue))
    return Error(at, "`is` tests a value of the graph, but this is ", subject.type.ToString());

  Scope inner = scope_;  // Its names are its own, but its slots are in the same frame.
  const Pattern* checked = PatternChecker(library_, context_, inner, true).CheckValue(pattern);
  while (scope_.frame_size() < inner.frame_size()) scope_.NewSlot();
  return Make(MatchesExpr{subject.expr, checked}, at, {&subject, 1}, types::kBool);
}

StaticType ExprChecker::ItemType(const Typed& sequence) {
  StaticType item = {0, 0};
  if (sequence.type.Overlaps(types::kList)) item = item | sequence.type.item();
  if (sequence.type.Overlaps(types::kTensor)) item = item | types::kArray;
  if (sequence.type.Overlaps(types::kNode)) item = item | types::kValue;
  if (item.kinds != 0) return item;
  library_.diagnostics.Error(sequence.expr->span, "a list is needed here, but this is ",
                             sequence.type.ToString());
  return types::kAny;
}

Typed ExprChecker::CheckIndex(const Syntax& at, const Typed& subject, const Syntax& index) {
  std::vector<Typed> args = {subject, Literal(index, Datum())};
  for (const Syntax& part : index.children) {
    if (part.tag == Tag::kSymbol)
      args.push_back(Literal(part, Datum()));
    else
      args.back() = Check(part);
  }
  if (args.size() > 2) {
    args.resize(4, Literal(index, Datum()));
    Typed slice = CallBuiltIn(at, "[:]", args);
    if (slice.expr->Is<CallExpr>())
      slice.type = subject.type.Without(types::kAny.Without(kSequence));
    return slice;
  }
  if (index.size() == 0) return Error(index, "an index is missing");
  if (const Datum* number = args[1].expr->literal();
      number != nullptr && number->Is(Datum::Kind::kInt))
    WantOutputs(subject.expr, std::min<int64_t>(number->as_int(), INT_MAX) + 1);
  const StaticType item = ItemType(subject);
  args[0].type = types::kAny;
  Typed result = CallBuiltIn(at, "[]", args);
  if (auto* call = result.expr->As<CallExpr>())
    *result.expr = {IndexExpr{std::move(*call)}, at.span};
  result.type = item;
  return result;
}

Typed ExprChecker::CheckField(const Syntax& at, const Typed& subject, const Syntax& name) {
  const Variable* variable =
      subject.expr->Is<VariableExpr>() ? scope_.Find(subject.expr->span.text()) : nullptr;
  StaticType type = types::kAny;
  if (Surely(subject.type, types::kRange)) {
    if (name.text() != "min" && name.text() != "max")
      return Error(name, "a range has only `min` and `max`");
    type = types::kFloat;
  } else if (variable != nullptr && !variable->ops.empty()) {
    type = {0, 0};
    for (const OpDef* op : variable->ops) {
      if (const int index = op->FindArg(name.text()); index >= 0)
        type = type | TypeOfArg(op->args[index]) | types::kNone;
    }
    if (type.kinds == 0) return Error(name, NoSuchArg(*variable->ops[0], name.text()));
    for (int level = 0; level < variable->list_depth; ++level) type = StaticType::ListOf(type);
  } else if (!subject.type.Overlaps(types::kNode | types::kList)) {
    return Error(at, "only a node has parameters, and this is ", subject.type.ToString(),
                 "; name a node with `n @ Op(…)`");
  }
  return Make(FieldExpr{subject.expr, std::string(name.text())}, at, {&subject, 1}, type);
}

Typed ExprChecker::CheckItem(const Syntax& syntax) {
  if (syntax.tag != Tag::kSpread) return Check(syntax);
  const Typed sequence = Check(syntax[0]);
  return {sequence.expr, ItemType(sequence), sequence.depth + 1, /*spread=*/true};
}

Typed ExprChecker::CheckComprehension(const Syntax& syntax) {
  if (syntax.size() > kMaxSyntaxDepth) return Error(syntax, "this list has too many clauses");
  const size_t outer = scope_.size();
  ComprehensionExpr list = {};
  std::vector<Typed> parts;
  for (const Syntax& clause : syntax.children.subspan(1)) {
    if (clause.tag == Tag::kFilter) {
      list.steps.emplace_back(
          ComprehensionExpr::Filter{parts.emplace_back(CheckCondition(clause[0])).expr});
      continue;
    }
    const Typed source = parts.emplace_back(Check(clause[1]));
    // What is bound is not the source itself. After `from`, it may be of any type by the next
    // round.
    const bool is_from = clause.tag == Tag::kLet;
    BindTarget target =
        Bind(clause[0], {Failed(clause).expr, is_from ? types::kAny : ItemType(source)});
    if (is_from) {
      list.from = {std::move(target), source.expr};
    } else {
      list.steps.emplace_back(ComprehensionExpr::For{std::move(target), source.expr, clause.span});
    }
  }
  Typed& item = parts.emplace_back(CheckItem(syntax[0]));
  item.depth += static_cast<int>(syntax.size());
  list.item = item.item();
  scope_.Truncate(outer);
  return Make(std::move(list), syntax, parts, StaticType::ListOf(item.type));
}

Typed ExprChecker::CheckList(const Syntax& syntax) {
  if (syntax.size() > 1 && (syntax[1].tag == Tag::kFor || syntax[1].tag == Tag::kLet))
    return CheckComprehension(syntax);
  std::vector<Typed> parts;
  StaticType item = {0, 0};
  Datum::List literals;
  for (const Syntax& child : syntax.children) {
    const Typed& part = parts.emplace_back(CheckItem(child));
    item = item | part.type;
    if (!part.spread && part.expr->Is<LiteralExpr>()) literals.push_back(*part.expr->literal());
  }
  if (literals.size() == parts.size())
    return {Literal(syntax, Datum::Of(std::move(literals))).expr, StaticType::ListOf(item)};
  ListExpr list;
  for (const Typed& part : parts) list.items.push_back(part.item());
  return Make(std::move(list), syntax, parts, StaticType::ListOf(item));
}

BindTarget ExprChecker::Bind(const Syntax& target, const Typed& value) {
  if (target.tag == Tag::kUnpack) {
    WantOutputs(value.expr, static_cast<int64_t>(target.size()));
    const Typed item = {Failed(target).expr, ItemType(value)};
    BindTarget result = {.unpacks = true};
    for (const Syntax& child : target.children) result.items.push_back(Bind(child, item));
    return result;
  }
  if (target.text() == "_") return {};
  if (const Variable* earlier = scope_.Find(target.text())) {
    library_.Error(target, '`', target.text(), "` is already bound, on line ", earlier->span.line(),
                   "; choose another name");
    return {};
  }
  Variable& variable = scope_.Add({target.text(), target.span, scope_.NewSlot(), value.type});
  if (const auto* build = value.expr->As<BuildExpr>()) variable.ops = {build->op};
  return {variable.slot};
}

}  // namespace graft
