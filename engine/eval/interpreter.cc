#include "engine/eval/interpreter.h"

#include "engine/ir/equality.h"
#include "engine/match/binder.h"
#include "engine/program/registry.h"

namespace graft {
namespace {

using Kind = Datum::Kind;

constexpr int kMaxNesting = 64;

Datum OverBudget() { return Datum::Unknown(kOverBudget); }
Datum TooDeep() { return Datum::Unknown("the lists are nested too deep"); }

// An operand that is not constant is unknown, yet known not to be `none`. That is not so of what
// is computed from it.
Datum Propagated(const Datum& unknown) {
  return unknown.unresolved() ? Datum::UnknownBecause(std::string(unknown.text())) : unknown;
}

int NestingOf(const Datum& datum) {
  int depth = 0;
  for (const Datum* d = &datum; d->Is(Kind::kList) && !d->list().empty(); d = d->list().data())
    ++depth;
  return depth;
}

// A value that is carried from item to item can grow deeper each time, and in any of its items.
bool IsShallow(const Datum& datum, int levels, Budget& budget) {
  if (!datum.Is(Kind::kList)) return true;
  return levels > 0 && budget.SpendItems(std::ssize(datum.list())) &&
         std::ranges::all_of(
             datum.list(), [&](const Datum& item) { return IsShallow(item, levels - 1, budget); });
}

}  // namespace

Datum Interpreter::Evaluate(const Expr& expr, DType dtype) {
  if (!facts_.budget().Spend(0, Budget::kStepsPerItem)) return OverBudget();
  const auto child = [&](int i) { return Evaluate(*expr.children[i]); };
  switch (expr.kind) {
    case Expr::Kind::kLiteral:
      return expr.literal;
    case Expr::Kind::kVariable:
      return *frame_[expr.index];
    case Expr::Kind::kArg:
      return DeclaredArg(expr.index);
    case Expr::Kind::kHasArg: {
      const int param = expr.index - declared_->op->num_operands;
      return Datum::Bool(param >= 0 ? !declared_->params[param].is_none()
                                    : expr.index < declared_->operands.size() &&
                                          declared_->operands[expr.index]);
    }
    case Expr::Kind::kOutputCount:
      return Datum::Int(declared_->num_outputs);
    case Expr::Kind::kList:
    case Expr::Kind::kComprehension: {
      Datum::List items;
      Datum failure = expr.kind == Expr::Kind::kList ? AppendAll(expr.children, items)
                                                     : Comprehend(expr, 1, items);
      return failure.is_unknown() ? failure : Datum::Of(std::move(items));
    }
    case Expr::Kind::kIf: {
      const Datum condition = Condition(*expr.children[0]);
      return condition.is_unknown() ? condition
                                    : Evaluate(*expr.children[condition.is_true() ? 1 : 2], dtype);
    }
    case Expr::Kind::kAnd:
      return Logic(expr, false);
    case Expr::Kind::kOr:
      return Logic(expr, true);
    case Expr::Kind::kNot: {
      const Datum condition = Condition(*expr.children[0]);
      return condition.is_unknown() ? condition : Datum::Bool(condition.is_false());
    }
    case Expr::Kind::kOrElse: {
      Datum first = child(0);
      return first.is_none() ? child(1) : first;
    }
    case Expr::Kind::kIsNone: {
      const Datum datum = child(0);
      return datum.is_unknown() && !datum.unresolved() ? datum : Datum::Bool(datum.is_none());
    }
    case Expr::Kind::kSame:
      return Same(expr);
    case Expr::Kind::kIs:
      return Is(expr);
    case Expr::Kind::kField:
      return Field(child(0), expr.name);
    case Expr::Kind::kIndex:
    case Expr::Kind::kCall:
      return CallFunction(expr);
    case Expr::Kind::kApply:
      return Apply(expr);
    case Expr::Kind::kBuild:
    case Expr::Kind::kRebuild:
      return Build(expr, dtype);
    case Expr::Kind::kSpread:
    case Expr::Kind::kFor:
      break;  // Their parents handle them.
  }
  return Datum::Unknown("the expression has no value");
}

Datum Interpreter::Condition(const Expr& expr) {
  const Datum datum = Evaluate(expr);
  if (datum.is_unknown()) return Propagated(datum);
  return datum.Is(Kind::kBool) ? datum : Datum::Unknown("the condition is not one boolean");
}

// One `decisive` operand settles the result, even beside an unknown one.
Datum Interpreter::Logic(const Expr& expr, bool decisive) {
  Datum result = Datum::Bool(!decisive);
  for (const Expr* child : expr.children) {
    Datum condition = Condition(*child);
    if (condition.is_unknown()) {
      if (!result.is_unknown()) result = std::move(condition);
    } else if (condition.is_true() == decisive) {
      return condition;
    }
  }
  return result;
}

// A list's items, a tensor's rows or a node's outputs, as a list.
Datum Interpreter::Items(const Datum& datum) {
  if (!datum.Is(Kind::kNode)) return Convert(datum, types::kList);
  Datum::List outputs;
  for (uint32_t i = 0; i < facts_.graph().node(datum.node()).num_outputs; ++i)
    outputs.push_back(Output(datum.node(), i));
  return Datum::Of(std::move(outputs));
}

Datum Interpreter::Output(NodeId node, int64_t index) {
  const int64_t count = facts_.graph().node(node).num_outputs;
  if (index < 0) index += count;
  if (index < 0 || index >= count) return Datum::Unknown("the node has no such output");
  return builder_ != nullptr ? builder_->Output(node, index)
                             : Datum::Of(facts_.graph().output(node, index));
}

template <typename List>
Datum Interpreter::AppendAll(std::span<const Expr* const> exprs, List& out) {
  for (const Expr* expr : exprs) {
    if (expr->kind != Expr::Kind::kSpread) {
      out.push_back(Evaluate(*expr));
      if (NestingOf(out.back()) >= kMaxNesting) return TooDeep();
      continue;
    }
    Datum items = Items(Evaluate(*expr->children[0]));
    if (items.is_unknown()) return items;
    if (!facts_.budget().SpendItems(static_cast<int64_t>(items.list().size()))) return OverBudget();
    out.insert(out.end(), items.list().begin(), items.list().end());
  }
  return {};
}

Datum Interpreter::Comprehend(const Expr& expr, size_t clause, Datum::List& out) {
  if (clause == expr.children.size()) {
    if (!facts_.budget().SpendItems(1)) return OverBudget();
    Datum failure = AppendAll({expr.children.data(), 1}, out);
    const Expr& first = *expr.children[1];
    const bool carries = first.index == 1;  // It is a `from` clause.
    if (failure.is_unknown() || !carries || out.empty()) return failure;
    if (out.back().is_unknown()) return out.back();
    if (!IsShallow(out.back(), kMaxNesting, facts_.budget()))
      return facts_.budget().exhausted() ? OverBudget() : TooDeep();
    return Bind(first.target, out.back()) ? Datum() : Datum::Unknown("an item cannot be unpacked");
  }
  const Expr& step = *expr.children[clause];
  if (step.kind != Expr::Kind::kFor) {
    const Datum condition = Condition(step);
    return condition.is_true() ? Comprehend(expr, clause + 1, out) : condition;
  }
  Datum items = Items(Evaluate(*step.children[0]));
  if (items.is_unknown()) return items;
  for (const Datum& item : items.list()) {
    if (!Bind(step.target, item)) return Datum::Unknown("an item cannot be unpacked");
    if (Datum failure = Comprehend(expr, clause + 1, out); failure.is_unknown()) return failure;
  }
  return {};
}

bool Interpreter::Bind(const Target& target, const Datum& datum) {
  if (!target.unpacks) {
    if (target.slot >= 0) frame_[target.slot] = datum;
    return true;
  }
  const Datum items = Items(datum);
  if (items.is_unknown() || items.list().size() != target.items.size()) return false;
  for (size_t i = 0; i < target.items.size(); ++i) {
    if (!Bind(target.items[i], items.list()[i])) return false;
  }
  return true;
}

Datum Interpreter::DeclaredArg(int index) {
  const ArgDef& arg = declared_->op->args[index];
  if (index >= declared_->op->num_operands || arg.kind != ArgKind::kAny)
    return facts_.Arg(*declared_, index);
  const auto operands =
      declared_->operands.subspan(std::min<size_t>(index, declared_->operands.size()));
  if (!arg.variadic) return operands.empty() ? Datum() : Datum::Of(operands[0]);
  Datum::List values;
  for (const ValueId operand : operands) values.push_back(Datum::Of(operand));
  return Datum::Of(std::move(values));
}

Datum Interpreter::Field(const Datum& datum, const std::string& name) {
  if (datum.is_unknown()) return Propagated(datum);
  if (datum.Is(Kind::kRange))
    return Datum::Float(name == "min" ? datum.range().min : datum.range().max);
  if (datum.Is(Kind::kList)) {
    if (!facts_.budget().SpendItems(static_cast<int64_t>(datum.list().size()))) return OverBudget();
    Datum::List fields;
    for (const Datum& item : datum.list()) fields.push_back(Field(item, name));
    return Datum::Of(std::move(fields));
  }
  const int index = datum.Is(Kind::kNode) ? facts_.graph().op(datum.node()).FindArg(name) : -1;
  return index < 0 ? Datum::Unknown("the node has no such parameter")
                   : facts_.Arg(datum.node(), index);
}

Datum Interpreter::Same(const Expr& expr) {
  const Datum a = Evaluate(*expr.children[0]);
  const Datum b = Evaluate(*expr.children[1]);
  if (a.is_none() || b.is_none()) return Datum::Bool(a.is_none() && b.is_none());
  const ValueId first = ValueIn(facts_.graph(), a);
  const ValueId second = ValueIn(facts_.graph(), b);
  if (!first || !second) return Datum::Unknown("only values of the graph can be the same value");
  return Datum::Bool(SameValue(facts_.graph(), first, second));
}

Datum Interpreter::Is(const Expr& expr) {
  const Datum datum = Evaluate(*expr.children[0]);
  if (datum.is_unknown()) return Propagated(datum);
  Datum value = datum.is_none() ? datum : Convert(datum, types::kValue);
  if (value.is_unknown()) return value;
  const std::optional<bool> matches =
      Binder(facts_, frame_).Test(*expr.pattern, ValueIn(facts_.graph(), value));
  return matches ? Datum::Bool(*matches)
                 : Datum::Unknown("it is not known whether the pattern matches");
}

bool Convertible(StaticType given, StaticType wanted) {
  if (given.Overlaps(types::kNode | types::kTensor)) given = given | types::kValue;
  if (given.Overlaps(types::kTensor)) given = given | types::kList | types::kNumber;
  if (given.Overlaps(types::kList | types::kNumber | types::kBool)) given = given | types::kTensor;
  if (given.Overlaps(types::kNumber)) given = given | types::kNumber;
  return given.Overlaps(wanted);
}

Datum Interpreter::Convert(const Datum& datum, StaticType wanted) {
  if (datum.is_unknown()) return Propagated(datum);
  if (wanted.Allows(datum.kind())) return datum;
  switch (datum.kind()) {
    case Kind::kNone:
      return Datum::Unknown("an argument is `none`");
    case Kind::kNode:
      return Convert(Output(datum.node(), 0), wanted);
    case Kind::kValue: {
      const Tensor* constant = facts_.ConstantOf(datum.value());
      if (constant == nullptr) return Datum::Unknown("the value is not a constant");
      return Convert(Datum::Of(*constant, datum.value()), wanted);
    }
    case Kind::kTensor:
      if (datum.value() && wanted.Allows(Kind::kValue)) return Datum::Of(datum.value());
      if (!facts_.budget().SpendItems(datum.tensor().size())) return OverBudget();
      if (!wanted.Allows(Kind::kList) && datum.tensor().size() == 1) {
        return Convert(ToNested(datum.tensor().Reshaped({})), wanted);
      }
      return Convert(ToNested(datum.tensor()), wanted.Without(types::kTensor));
    default:
      break;
  }
  if (datum.is_number() && wanted.Allows(Kind::kFloat)) return Datum::Float(datum.as_double());
  if (datum.is_number() && wanted.Allows(Kind::kInt)) {
    return CoerceArg({.kind = ArgKind::kInt}, datum)
        .value_or(Datum::Unknown("the number is not whole"));
  }
  if (wanted.Allows(Kind::kTensor)) {
    absl::StatusOr<Tensor> tensor = ToTensor(datum);
    if (!tensor.ok()) return Datum::UnknownBecause(std::string(tensor.status().message()));
    const DType natural = tensor->dtype() == DType::kF64 ? DType::kF32 : tensor->dtype();
    return Datum::Widened(*std::move(tensor), natural);
  }
  return Datum::Unknown(datum.Is(Kind::kDim) ? "a dimension is not a known number"
                                             : "an argument is of the wrong kind");
}

Datum Interpreter::CallFunction(const Expr& expr) {
  absl::InlinedVector<Datum, 3> args;
  for (const Expr* child : expr.children) args.push_back(Evaluate(*child));
  if (expr.kind == Expr::Kind::kIndex && args[0].Is(Kind::kNode) && args[1].Is(Kind::kInt)) {
    return Output(args[0].node(), args[1].as_int());
  }
  for (size_t i = 0; i < args.size(); ++i) {
    if (expr.function->params[i] == (types::kBool | StaticType::Of(Kind::kUnknown)))
      continue;  // Three-valued.
    args[i] = Convert(args[i], expr.function->params[i]);
    if (args[i].is_unknown()) return args[i];
  }
  const uint32_t first_new =
      builder_ != nullptr ? builder_->first_new_node() : facts_.graph().node_limit();
  return expr.function->body({args, facts_, version_, first_new});
}

Datum Interpreter::Apply(const Expr& expr) {
  Frame frame(expr.defined->frame_size);
  for (size_t i = 0; i < expr.children.size(); ++i) frame[i] = Evaluate(*expr.children[i]);
  return Interpreter(facts_, frame, version_, builder_).Evaluate(*expr.defined->body);
}

Datum Interpreter::Build(const Expr& expr, DType dtype) {
  if (builder_ == nullptr) return Datum::Unknown("no node can be built here");
  const bool again = expr.kind == Expr::Kind::kRebuild;
  const Datum base = again ? Evaluate(*expr.children[0]) : Datum();
  const auto operands = std::span(expr.children).subspan(again ? 1 : 0);
  Builder::Request request = {.op = expr.op, .min_outputs = expr.index, .result_dtype = dtype};
  if (Datum failure = AppendAll(operands, request.operands); failure.is_unknown()) return failure;
  request.has_all_operands =
      std::ranges::any_of(operands, [](const Expr* e) { return e->kind == Expr::Kind::kSpread; });
  for (const Datum& operand : request.operands) {
    if (operand.is_unknown()) return Propagated(operand);
  }
  for (const auto& [name, value] : expr.named) {
    request.named.emplace_back(name, Evaluate(*value));
    if (request.named.back().second.is_unknown()) return Propagated(request.named.back().second);
  }
  if (!again) return builder_->Build(request);

  // A chain is rebuilt innermost first, each link on the one before.
  const std::span<const Datum> links =
      base.Is(Kind::kList) ? std::span(base.list()) : std::span(&base, 1);
  if (request.operands.empty() && base.Is(Kind::kList))
    return Datum::Unknown("a chain needs an operand");
  Datum result = request.operands.empty() ? Datum() : request.operands[0];
  for (const Datum& link : links) {
    if (!link.Is(Kind::kNode)) return Datum::Unknown("only a node can be applied again");
    if (!request.operands.empty()) request.operands[0] = result;
    request.base = link.node();
    result = builder_->Build(request);
    if (result.is_unknown()) break;
  }
  return result;
}

}  // namespace graft
