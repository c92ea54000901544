// Why a part of a pattern does not match a value.
#include "engine/ir/equality.h"
#include "engine/match/literals.h"
#include "engine/match/packed_constants.h"
#include "tools/describe/describe.h"
#include "tools/describe/patterns.h"
#include "tools/describe/undeclared.h"
#include "tools/explain/reasons.h"

namespace graft::explain {
namespace {

class PatternExplainer {
 public:
  PatternExplainer(const AttemptState& state, const Fault& fault)
      : state_(state),
        facts_(state.facts),
        graph_(state.facts.graph()),
        fault_(fault),
        pattern_(*fault.mismatch.pattern),
        value_(fault.mismatch.value),
        node_(value_ ? graph_.value(value_).producer : NodeId()),
        index_(fault.mismatch.index),
        subject_(fault.mismatch.use ? Describe(graph_, fault.mismatch.use) : "the operand") {}

  Diagnosis Explain() {
    out_.span = pattern_.span;
    if (value_) out_.at_fault = {value_};
    switch (fault_.mismatch.kind) {
      case Mismatch::Kind::kOperator:
        Operator();
        break;
      case Mismatch::Kind::kAbsent:
        Absent();
        break;
      case Mismatch::Kind::kNotConstant:
        NotConstant(subject_, value_);
        break;
      case Mismatch::Kind::kLiteral:
        Literal();
        break;
      case Mismatch::Kind::kMayWiden:
        MayWiden();
        break;
      case Mismatch::Kind::kDiffers:
        Differs();
        break;
      case Mismatch::Kind::kUnmentioned:
        Unmentioned();
        break;
      case Mismatch::Kind::kArgument:
        Argument();
        break;
      case Mismatch::Kind::kRequirement:
        Requirements();
        break;
      default:
        Operands();
    }
    return std::move(out_);
  }

 private:
  template <typename... Parts>
  void Say(Reason reason, const Parts&... parts) {
    out_.reason = reason;
    Append(out_.message, parts...);
  }

  // The pattern, or the widest set of alternatives of which it is one.
  const Pattern& WithAlternatives() const {
    const Pattern* widest = &pattern_;
    for (const Pattern* at = widest; at != nullptr;) {
      const Pattern* child = std::exchange(at, nullptr);
      ForEachPart(state_.rule, [&](const Pattern& part) {
        const bool same_value = part.Is<EitherPattern, NamedPattern>();
        if (same_value && std::ranges::count(ChildrenOf(part), child) > 0) at = &part;
      });
      if (at != nullptr && at->Is<EitherPattern>()) widest = at;
    }
    return *widest;
  }

  void Operator() {
    const std::string found = Describe(graph_, value_);
    const bool is_root = node_ && !fault_.mismatch.use;
    // The pattern is a call or a group, or else `n[i]`.
    const auto* call = pattern_.As<NodePattern>();
    if (node_ && (call == nullptr || call->Find(graph_.op(node_)) != nullptr)) {
      const int output = call != nullptr ? call->output : pattern_.Get<OutputPattern>().output;
      if (graph_.output_index(value_) != output) {
        out_.gist = "output";
        return Say(Reason::kOperator, is_root ? "the value" : subject_, " is output ",
                   graph_.output_index(value_), " of ", graph_.Describe(node_), ", not output ",
                   output);
      }
      out_.gist = "region";
      return Say(Reason::kOperator, subject_, " comes from ", found,
                 " outside this subgraph, and no match spans two graphs");
    }
    const Pattern& whole = WithAlternatives();
    const std::string wanted = call == nullptr ? "a node" : NameTopOperators(whole);
    out_.span = whole.span;
    if (pattern_.Is<GroupPattern>() && !is_root) {
      out_.notes.push_back(
          {Cat("so the nodes join fewer than the pattern's ", call->operands.size(), " operands")});
    }
    if (!node_)
      return Say(Reason::kOperator, subject_, " is ", found, ", not a result of ", wanted);

    const OpDef& op = graph_.op(node_);
    out_.gist = op.name;
    if (IsUndeclaredNamesake(whole, op)) return ExplainUndeclared(graph_, node_, out_);
    if (std::ranges::any_of(call->ops, [&](const auto& f) { return f.op->name == op.name; })) {
      return Say(Reason::kVersion, found, " has that name, but is of another domain, or of an ",
                 "opset in which it differs from the declared operator");
    }
    if (is_root) return Say(Reason::kOperator, "the node is ", op.name, ", not ", wanted);
    Say(Reason::kOperator, subject_, " comes from ", found, ", not from ", wanted);
  }

  void Absent() {
    std::string what = "the node does not have this operand";
    ForEachPart(state_.rule, [&](const Pattern& part) {
      const auto* call = part.As<NodePattern>();
      if (call == nullptr || (part.Is<CallPattern>() && part.Get<CallPattern>().has_lists)) return;
      const auto child = std::ranges::find(call->operands, &pattern_);
      if (child == call->operands.end()) return;
      for (const Matched& match : state_.matched) {
        const auto position = static_cast<int>(child - call->operands.begin());
        const ArgDef* arg = graph_.op(match.node).OperandAt(position);
        if (!call->Find(graph_.op(match.node)) || graph_.operand(match.node, position)) continue;
        what = Cat(graph_.Describe(match.node), " has no operand ",
                   arg != nullptr && !arg->variadic ? Cat('`', arg->name, '`') : Cat(position));
      }
    });
    Say(Reason::kOperands, what);
    if (!pattern_.Is<LiteralPattern>()) out_.hint = "a `?` after the name makes it optional";
  }

  void NotConstant(std::string_view subject, ValueId value) {
    out_.at_fault = {value};
    if (graph_.input_default(value) == nullptr) {
      if (state_.tracer.FollowsFromConstants(value)) {
        out_.gist = "foldable";
        out_.hint = Cat("it is computed from constants alone; fold those first",
                        state_.rule.replacements.empty()
                            ? " with `graft apply --only fold_constants`"
                            : Cat(", as in --only fold_constants,", state_.rule.name));
      }
      return Say(Reason::kNotConstant, subject,
                 graph_.value(value).producer ? " comes from " : " is ", Describe(graph_, value),
                 ", and is not a constant");
    }
    Say(Reason::kOverridable, subject, " is `", graph_.name(value),
        "`, an initializer that is also an input; a caller can override it, so it is not a "
        "constant");
    out_.hint = "if no caller does, take it off the model's inputs";
  }

  void Literal() {
    const std::optional<Tensor> unpacked = Unpacked(facts_, value_);
    const Tensor* constant = unpacked ? &*unpacked : graph_.constant(value_);
    const auto& literal = pattern_.Get<LiteralPattern>();
    if (literal.value.is_none())
      return Say(Reason::kOperands, subject_, " is ", Describe(graph_, value_), ", not absent");
    if (constant == nullptr) return NotConstant(subject_, value_);
    if (graph_.declared_type(value_).quantization) {
      return Say(Reason::kQuantized, subject_,
                 " is quantized, so its integers are not the numbers that it stands for");
    }
    Say(Reason::kLiteral, subject_, " is ", Describe(graph_, value_), ", not ",
        pattern_.span.text());
    if (constant->size() == 1) out_.gist = Describe(graph_, Datum::Of(*constant));
    if (literal.approximate) {
      out_.notes.push_back({"`~` allows a relative 1e-5, or one rounding step of the type"});
    } else if (IsFilledWith({literal.value, /*approximate=*/true}, *constant)) {
      out_.hint = Cat("`~", pattern_.span.text(), "` would match it");
    }
  }

  void MayWiden() {
    Say(Reason::kBroadcast, subject_, " is ", Describe(graph_, value_),
        ", which may widen the result by broadcasting");
    for (const ValueId other : graph_.Operands(graph_.use(fault_.mismatch.use).user)) {
      if (!other || other == value_) continue;
      out_.notes.push_back({Cat(Describe(graph_, other), " is ", facts_.TypeOf(other).ToString())});
      if (!facts_.TypeOf(other).has_rank()) state_.tracer.TraceShape(other, out_);
    }
  }

  // The uses through which a few nodes with one computed operand make `from` out of `to`, if they
  // do.
  std::vector<UseId> WayDown(ValueId from, ValueId to) const {
    constexpr size_t kMaxNodes = 3;
    std::vector<UseId> way;
    while (from && to && way.size() < kMaxNodes) {
      const NodeId node = graph_.value(from).producer;
      if (!node || !graph_.operand(node, 0)) break;
      for (uint32_t i = 1; i < graph_.node(node).num_operands; ++i) {
        const ValueId other = graph_.operand(node, i);
        if (other && graph_.constant(other) == nullptr) return {};
      }
      way.push_back(graph_.operand_use(node, 0));
      from = graph_.operand(node, 0);
      if (from == to) return way;
    }
    return {};
  }

  void Differs() {
    const std::string held = Describe(graph_, fault_.held.value_or(Datum()));
    if (pattern_.Is<RepetitionPattern>())
      return Say(Reason::kDiffers, "a list that this binds differs from its earlier value, ", held);
    Say(Reason::kDiffers, subject_, " is ", Describe(graph_, value_), ", but ",
        Quote(pattern_.span), " is also ", held);
    out_.notes.push_back({"a name that is used twice is the same value"});
    const std::vector<UseId> way = WayDown(value_, ValueIn(graph_, fault_.held.value_or(Datum())));
    if (!way.empty() && fault_.mismatch.use)
      out_.notes.push_back({ExtraNodesBetween(graph_, way, fault_.mismatch.use)});
  }

  // The node's operand that the argument is, if that is no constant.
  ValueId ComputedOperand() const {
    const ValueId operand =
        index_ < graph_.op(node_).num_operands ? graph_.operand(node_, index_) : ValueId();
    return operand && graph_.constant(operand) == nullptr ? operand : ValueId();
  }

  void Unmentioned() {
    const OpDef& op = graph_.op(node_);
    const ArgDef& arg = op.args[index_];
    const bool is_data = index_ < op.num_operands && arg.kind == ArgKind::kAny;
    out_.gist = arg.name;
    Say(Reason::kUnmentioned, graph_.Describe(node_), " has ",
        is_data || ComputedOperand()
            ? Cat("the operand `", arg.name, "`, ", Describe(graph_, graph_.operand(node_, index_)))
            : Cat('`', arg.name, ": ", Describe(graph_, facts_.Arg(node_, index_)), '`'),
        ", which the pattern does not mention");
    if (arg.is_explicit) {
      out_.notes.push_back(
          {Cat("`..` never covers `", arg.name, "`, since it changes what the node means")});
    }
    out_.hint = Cat("if the rule holds whatever that is, add ", arg.is_explicit ? "" : "`..` or ",
                    '`', arg.name, ": _`");
  }

  void Argument() {
    const OpDef& op = graph_.op(node_);
    const ArgDef& arg = op.args[index_];
    const Pattern& wanted = *pattern_.Get<NodePattern>().Find(op)->NamedFor(index_);
    const std::string subject = Cat('`', arg.name, "` of ", graph_.Describe(node_));
    out_.span = wanted.span;
    if (const ValueId operand = ComputedOperand()) return NotConstant(subject, operand);

    const Datum found = facts_.Arg(node_, index_);
    if (found.is_unknown()) return Say(Reason::kUnknown, subject, " is unknown: ", found.text());
    const ValueId data = graph_.operand(node_, 0);
    if ((found.unresolved() || arg.axis_rank != nullptr) && data &&
        !facts_.TypeOf(data).has_rank()) {
      Say(Reason::kUnknown, subject,
          found.is_none() ? " has a default that depends on"
                          : Cat(" is ", Describe(graph_, found), ", and counts in"),
          " a rank that is not known");
      return state_.tracer.TraceShape(data, out_);
    }
    if (wanted.Is<VariablePattern>() && fault_.held) {
      return Say(Reason::kDiffers, subject, " is ", Describe(graph_, found), ", but ",
                 Quote(wanted.span), " is also ", Describe(graph_, *fault_.held));
    }
    out_.gist = Describe(graph_, found);
    Say(Reason::kParameter, subject, " is ", out_.gist, ", which does not match ",
        Quote(wanted.span));
  }

  void NoteArguments(const Expr& expr) {
    if (const auto* name = expr.As<ArgExpr>()) {
      const ArgDef& arg = graph_.op(node_).args[name->arg];
      const bool is_data = name->arg < graph_.op(node_).num_operands && arg.kind == ArgKind::kAny;
      const ValueId operand = is_data ? graph_.operand(node_, name->arg) : ValueId();
      std::string text = Cat('`', arg.name, "` is ",
                             operand ? facts_.TypeOf(operand).ToString()
                                     : Describe(graph_, facts_.Arg(node_, name->arg)));
      if (std::ranges::count(out_.notes, text, &Miss::Note::text) == 0)
        out_.notes.push_back({std::move(text)});
    }
    for (const Expr* child : ChildrenOf(expr)) NoteArguments(*child);
  }

  void Requirements() {
    const NodeInstance instance(graph_, node_);
    Say(Reason::kVersion, "in opset ", instance.version, ", ", graph_.Describe(node_),
        " may not mean what rules take ", instance.op->name, " to mean");
    for (const Requirement& requirement : instance.op->requirements) {
      if (!requirement.versions.Has(instance.version)) continue;
      const Datum holds = facts_.Declared(instance, *requirement.condition);
      if (holds.is_true()) continue;
      out_.notes.push_back({Cat("it does only if ", Quote(requirement.condition->span),
                                ", which is ", holds.ToString()),
                            requirement.condition->span});
      return NoteArguments(*requirement.condition);
    }
  }

  void Operands() {
    if (fault_.mismatch.kind == Mismatch::Kind::kAllOutputs) {
      return Say(Reason::kOperands, "the operands from ", Describe(graph_, value_),
                 " on are not all the outputs of one node, in order");
    }
    if (fault_.mismatch.kind == Mismatch::Kind::kNoOperandFits) {
      const Pattern& wanted = *pattern_.Get<CallPattern>().operands[index_];
      out_.span = wanted.span;
      return Say(Reason::kOperator, "no operand of ", graph_.Describe(node_), " comes from ",
                 NameTopOperators(wanted));
    }
    GRAFT_ASSERT(fault_.mismatch.kind == Mismatch::Kind::kOperandCount);
    Say(Reason::kOperands, graph_.Describe(node_), " has ",
        Plural(graph_.node(node_).num_operands, "operand"), ", which the pattern does not allow");
    if (pattern_.Is<CallPattern>()) out_.hint = "`xs...` matches any number, and `..` allows more";
  }

  const AttemptState& state_;
  Facts& facts_;
  const Graph& graph_;
  const Fault& fault_;
  const Pattern& pattern_;
  ValueId value_;
  NodeId node_;  // The value's, if it has one.
  int index_;
  std::string subject_;  // The operand that the value is.
  Diagnosis out_;
};

}  // namespace

void ExplainUndeclared(const Graph& graph, NodeId node, Diagnosis& diagnosis) {
  const UndeclaredCause cause = WhyUndeclared(graph, node);
  diagnosis.reason = cause.is_version ? Reason::kVersion : Reason::kUndeclared;
  diagnosis.gist = cause.text;
  diagnosis.message =
      Cat(graph.Describe(node), " is undeclared, so no rule can match it: ", cause.text);
}

Diagnosis ExplainPattern(const AttemptState& state, const Fault& fault) {
  return PatternExplainer(state, fault).Explain();
}

}  // namespace graft::explain
