#include "engine/eval/interpreter.h"

#include "engine/eval/pattern_tester.h"
#include "engine/eval/user_questions.h"
#include "engine/eval/whole_numbers.h"
#include "engine/ir/equality.h"
#include "engine/program/registry.h"

namespace graft {
namespace {

using Kind = Datum::Kind;

constexpr int kMaxNesting = 64;

Datum OverBudget() { return Datum::Unknown(kOverBudget); }
Datum NotUnpacked() { return Datum::Unknown("an item cannot be unpacked"); }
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

// Evaluates an argument or an operand. Most are names or literals, which are not worth counting.
[[gnu::always_inline]] inline Datum Interpreter::Part(const Expr& expr) {
  if (const auto* variable = expr.As<VariableExpr>()) return *frame_[variable->slot];
  if (const Datum* literal = expr.literal()) return *literal;
  return Evaluate(expr);
}

Datum Interpreter::Evaluate(const Expr& expr, DType dtype) {
  if (!facts_.budget().Spend(0, Budget::kStepsPerItem)) return OverBudget();
  // The commonest forms cost less to evaluate than the cases for all forms do to set up.
  if (const auto* call = expr.As<CallExpr>()) return CallHook(*call);
  if (const auto* variable = expr.As<VariableExpr>()) return *frame_[variable->slot];
  if (const auto* negation = expr.As<NotExpr>()) return Negation(*negation);
  if (const auto* build = expr.As<BuildExpr>()) return Build(*build, build->op, Datum(), dtype);
  return EvaluateOther(expr, dtype);
}

[[gnu::noinline]] Datum Interpreter::EvaluateOther(const Expr& expr, DType dtype) {
  return expr.Visit(
      [](const LiteralExpr& literal) { return literal.value; },
      [this](const VariableExpr& variable) { return *frame_[variable.slot]; },
      [this](const ArgExpr& name) { return DeclaredArg(name.arg); },
      [this](const HasArgExpr& has) {
        const int param = has.arg - declared_->op->num_operands;
        return Datum::Bool(param >= 0 ? !declared_->params[param].is_none()
                                      : has.arg < declared_->operands.size() &&
                                            declared_->operands[has.arg]);
      },
      [this](const OutputCountExpr&) { return Datum::Int(declared_->num_outputs); },
      [this](const ListExpr& list) {
        Datum::List items;
        items.reserve(list.items.size());
        Datum failure = AppendAll(list.items, items);
        return failure.is_unknown() ? failure : Datum::Of(std::move(items));
      },
      [this](const ComprehensionExpr& list) {
        Datum::List items;
        Datum failure = Comprehend(list, items);
        return failure.is_unknown() ? failure : Datum::Of(std::move(items));
      },
      [this, dtype](const IfExpr& choice) {
        const Datum condition = Condition(*choice.condition);
        return condition.is_unknown()
                   ? condition
                   : Evaluate(condition.is_true() ? *choice.if_true : *choice.if_false, dtype);
      },
      [this](const AndExpr& all) { return Logic(all, /*decisive=*/false); },
      [this](const OrExpr& any) { return Logic(any, /*decisive=*/true); },
      [this](const NotExpr& negation) { return Negation(negation); },
      [this](const OrElseExpr& choice) {
        Datum value = Part(*choice.value);
        return value.is_none() ? Evaluate(*choice.fallback) : value;
      },
      [this](const IsNoneExpr& test) {
        const Datum datum = Part(*test.operand);
        return datum.is_unknown() && !datum.unresolved() ? datum : Datum::Bool(datum.is_none());
      },
      [this](const SameValueExpr& test) { return Same(test); },
      [this](const MatchesExpr& test) { return Matches(test); },
      [this](const FieldExpr& field) { return Field(Part(*field.subject), field.name); },
      [this](const CallExpr& call) { return CallHook(call); },
      [this](const IndexExpr& index) { return Index(index); },
      [this](const ApplyExpr& call) { return Apply(call); },
      [this, dtype](const BuildExpr& build) { return Build(build, build.op, Datum(), dtype); },
      [this, dtype](const RebuildExpr& rebuild) {
        return Build(rebuild, nullptr, Evaluate(*rebuild.base), dtype);
      });
}

Datum Interpreter::Condition(const Expr& expr) {
  Datum datum = Evaluate(expr);
  if (!datum.Is(Kind::kBool))
    datum =
        datum.is_unknown() ? Propagated(datum) : Datum::Unknown("the condition is not one boolean");
  return datum;
}

Datum Interpreter::Negation(const NotExpr& negation) {
  const Datum condition = Condition(*negation.operand);
  return condition.is_unknown() ? condition : Datum::Bool(condition.is_false());
}

// One `decisive` operand settles the result, even beside an unknown one.
Datum Interpreter::Logic(const LogicExpr& logic, bool decisive) {
  Datum result = Datum::Bool(!decisive);
  for (const Expr* operand : logic.operands) {
    Datum condition = Condition(*operand);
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
Datum Interpreter::AppendAll(std::span<const ListItem> items, List& out) {
  for (const ListItem& item : items) {
    if (!item.spread) {
      out.push_back(Evaluate(*item.value));
      if (NestingOf(out.back()) >= kMaxNesting) return TooDeep();
      continue;
    }
    Datum inner = Items(Evaluate(*item.value));
    if (inner.is_unknown()) return inner;
    if (!facts_.budget().SpendItems(std::ssize(inner.list()))) return OverBudget();
    out.insert(out.end(), inner.list().begin(), inner.list().end());
  }
  return {};
}

Datum Interpreter::Comprehend(const ComprehensionExpr& list, Datum::List& out) {
  if (list.from) {
    const Datum first = Evaluate(*list.from->first);
    if (NestingOf(first) >= kMaxNesting) return TooDeep();
    if (!Bind(list.from->target, first)) return NotUnpacked();
  }
  return ComprehendFrom(list, 0, out);
}

Datum Interpreter::ItemsFor(const ComprehensionExpr& list, const Datum& item) {
  if (!Bind(list.steps[0].Get<ComprehensionExpr::For>().target, item)) return NotUnpacked();
  Datum::List items;
  Datum failure = ComprehendFrom(list, 1, items);
  return failure.is_unknown() ? failure : Datum::Of(std::move(items));
}

Datum Interpreter::ComprehendFrom(const ComprehensionExpr& list, size_t step, Datum::List& out) {
  if (step == list.steps.size()) {
    if (!facts_.budget().SpendItems(1)) return OverBudget();
    Datum failure = AppendAll({&list.item, 1}, out);
    if (failure.is_unknown() || !list.from || out.empty()) return failure;
    if (out.back().is_unknown()) return out.back();
    if (!IsShallow(out.back(), kMaxNesting, facts_.budget()))
      return facts_.budget().exhausted() ? OverBudget() : TooDeep();
    return Bind(list.from->target, out.back()) ? Datum() : NotUnpacked();
  }
  return list.steps[step].Visit(
      [&](const ComprehensionExpr::Filter& filter) {
        const Datum condition = Condition(*filter.condition);
        return condition.is_true() ? ComprehendFrom(list, step + 1, out) : condition;
      },
      [&](const ComprehensionExpr::For& loop) {
        Datum items = Items(Evaluate(*loop.source));
        if (items.is_unknown()) return items;
        if (list.steps.size() == 1) out.reserve(items.list().size());
        for (const Datum& item : items.list()) {
          if (!Bind(loop.target, item)) return NotUnpacked();
          if (Datum failure = ComprehendFrom(list, step + 1, out); failure.is_unknown())
            return failure;
        }
        return Datum();
      });
}

bool Interpreter::Bind(const BindTarget& target, const Datum& datum) {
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

Datum Interpreter::Same(const SameValueExpr& test) {
  const Datum a = Evaluate(*test.left);
  const Datum b = Evaluate(*test.right);
  if (a.is_none() || b.is_none()) return Datum::Bool(a.is_none() && b.is_none());
  const ValueId first = ValueIn(facts_.graph(), a);
  const ValueId second = ValueIn(facts_.graph(), b);
  if (!first || !second) return Datum::Unknown("only values of the graph can be the same value");
  return Datum::Bool(SameValue(facts_.graph(), first, second));
}

Datum Interpreter::Matches(const MatchesExpr& test) {
  const Datum datum = Evaluate(*test.subject);
  if (datum.is_unknown()) return Propagated(datum);
  Datum value = datum.is_none() ? datum : Convert(datum, types::kValue);
  if (value.is_unknown()) return value;
  NoteTest(facts_, *test.pattern, value);
  const std::optional<bool> matches = facts_.graph().catalog().pattern_tester().Test(
      facts_, frame_, *test.pattern, ValueIn(facts_.graph(), value));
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

inline Call Interpreter::CallWith(std::span<const Datum> args) const {
  const uint32_t first_new =
      builder_ != nullptr ? builder_->first_new_node() : facts_.graph().node_limit();
  return {args, facts_, version_, first_new, builder_};
}

[[gnu::always_inline]] inline Datum Interpreter::Invoke(const Function& function,
                                                        std::span<Datum> args) {
  for (size_t i = 0; i < args.size(); ++i) {
    const StaticType wanted = function.params[i];
    if (wanted.Allows(args[i].kind()) && !args[i].is_unknown()) continue;
    if (wanted == (types::kBool | StaticType::Of(Kind::kUnknown))) continue;  // Three-valued.
    args[i] = Convert(args[i], wanted);
    if (args[i].is_unknown()) return args[i];
  }
  return function.body(CallWith(args));
}

Datum Interpreter::CallHook(const CallExpr& call) {
  const bool is_operator = IsBinaryOperator(call);
  if (int64_t count = 0; is_operator) {
    const Whole result = OperateOnNames(call, frame_.data(), count);
    if (!facts_.budget().Spend(0, count * Budget::kStepsPerItem)) return OverBudget();
    if (result.kind != Whole::kNotPlain) return result.ToDatum();
  }
  if (call.args.size() == 2) {
    Datum args[] = {Part(*call.args[0]), Part(*call.args[1])};
    if (is_operator && Whole::Of(args[0]).kind == Whole::kNumber &&
        Whole::Of(args[1]).kind == Whole::kNumber) {
      const Whole result = Operate(call, args[0].as_int(), args[1].as_int());
      if (result.kind != Whole::kNotPlain) return result.ToDatum();
    }
    return Invoke(*call.function, args);
  }
  if (call.args.size() == 1) {
    if (call.function->role >= Function::Role::kLength && !call.args[0]->Is<VariableExpr>()) {
      if (std::optional<Datum> answer = AskUsers(call, CallWith({}), *this, frame_)) return *answer;
    }
    Datum args[] = {Part(*call.args[0])};
    return Invoke(*call.function, args);
  }
  absl::InlinedVector<Datum, 4> args;
  for (const Expr* arg : call.args) args.push_back(Evaluate(*arg));
  return Invoke(*call.function, args);
}

Datum Interpreter::Index(const IndexExpr& index) {
  if (index.args[0]->Is<CallExpr>()) {
    if (std::optional<Datum> user = PickUser(index, CallWith({}), frame_)) return *user;
  }
  Datum args[] = {Part(*index.args[0]), Part(*index.args[1])};
  if (args[0].Is(Kind::kNode) && args[1].Is(Kind::kInt))
    return Output(args[0].node(), args[1].as_int());
  return Invoke(*index.function, args);
}

Datum Interpreter::Apply(const ApplyExpr& call) {
  Frame frame = FrameFor(call);
  return Interpreter(facts_, frame, version_, builder_).Evaluate(*call.function->body);
}

Frame Interpreter::FrameFor(const ApplyExpr& call) {
  Frame frame(call.function->frame_size);
  for (size_t i = 0; i < call.args.size(); ++i) frame[i].emplace(Part(*call.args[i]));
  return frame;
}

// Builds a node of `op`, or, if that is null, applies `base` again.
Datum Interpreter::Build(const NewNodeExpr& node, const OpDef* op, const Datum& base, DType dtype) {
  if (builder_ == nullptr) return Datum::Unknown("no node can be built here");
  Builder::Request request;
  request.op = op;
  request.min_outputs = node.min_outputs;
  request.result_dtype = dtype;
  for (const ListItem& item : node.operands) {
    if (!item.spread) {
      if (NestingOf(request.operands.emplace_back(Part(*item.value))) >= kMaxNesting)
        return TooDeep();
      continue;
    }
    if (Datum failure = AppendAll({&item, 1}, request.operands); failure.is_unknown())
      return failure;
    request.has_all_operands = true;
  }
  for (const Datum& operand : request.operands) {
    if (operand.is_unknown()) return Propagated(operand);
  }
  for (const auto& [name, value] : node.named) {
    const Datum& given = request.named.emplace_back(name, Part(*value)).second;
    if (given.is_unknown()) return Propagated(given);
  }
  return op != nullptr ? builder_->Build(request) : Rebuild(base, request);
}

Datum Interpreter::Rebuild(const Datum& base, Builder::Request& request) {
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
