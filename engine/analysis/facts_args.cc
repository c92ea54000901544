// Operands and parameters as named arguments see them, and the expressions of declarations.
#include "engine/analysis/declaration_evaluator.h"
#include "engine/analysis/facts.h"
#include "engine/analysis/use_index.h"
#include "engine/ir/equality.h"
#include "engine/program/expr.h"

namespace graft {
namespace {

using Kind = Datum::Kind;

// Unknown, but known to be there: `v != none` is true of it.
Datum Present(const char* why) { return Datum::Unknown(why).AsUnresolved(); }

Datum Coerced(const ArgDef& arg, bool is_operand, const Datum& datum) {
  // An operand keeps the precision of its own element type.
  const bool exact = is_operand && (arg.kind == ArgKind::kFloat || arg.kind == ArgKind::kFloats);
  const ArgDef unrounded = {.kind = arg.kind == ArgKind::kFloat ? ArgKind::kNumber : ArgKind::kAny};
  absl::StatusOr<Datum> coerced = CoerceArg(exact ? unrounded : arg, datum);
  return coerced.ok() ? *std::move(coerced) : Present("the argument is not of its declared kind");
}

Datum StoredArg(Facts& facts, const Instance& node, int index) {
  const ArgDef& arg = node.op->args[index];
  Datum stored;
  if (index >= node.op->num_operands) {
    stored = node.params[index - node.op->num_operands];
    if (stored.Is(Kind::kOpaque) && arg.kind != ArgKind::kOpaque) {
      return Present("the parameter is given by the function's caller");
    }
  } else if (index < node.operands.size() && node.operands[index]) {
    const Tensor* constant = facts.ConstantOf(node.operands[index]);
    if (constant == nullptr) return Present("the operand is not a constant");
    const bool one_axis = arg.axis_rank != nullptr && constant->rank() == 0;
    stored = Coerced(
        arg, true, Datum::Of(one_axis ? constant->Reshaped({1}) : *constant, node.operands[index]));
  }
  return arg.nonempty && stored.Is(Kind::kList) && stored.list().empty() ? Datum() : stored;
}

Datum DefaultArg(Facts& facts, const Instance& node, int index) {
  const ArgDef& arg = node.op->args[index];
  const Expr* expr = arg.DefaultIn(node.version);
  if (expr == nullptr) return {};
  if (const Datum* literal = expr->literal()) return *literal;
  const Datum datum = Coerced(arg, index < node.op->num_operands, facts.Declared(node, *expr));
  return datum.is_unknown() ? Datum().AsUnresolved() : datum;
}

Datum WithAxesResolved(Facts& facts, const Instance& node, int index, const Datum& datum) {
  const auto negative = [](const Datum& d) { return d.Is(Kind::kInt) && d.as_int() < 0; };
  if (node.op->args[index].axis_rank == nullptr) return datum;
  if (datum.Is(Kind::kList) ? std::ranges::none_of(datum.list(), negative) : !negative(datum))
    return datum;
  const std::optional<int64_t> rank = facts.AxisRank(node, index);
  const auto resolve = [&](const Datum& axis) {
    if (!negative(axis)) return axis;
    // One that is out of range stays negative, where no later step can mistake it for an axis.
    return rank && axis.as_int() >= -*rank ? Datum::Int(axis.as_int() + *rank)
                                           : axis.AsUnresolved();
  };
  if (!datum.Is(Kind::kList)) return resolve(datum);
  Datum::List axes;
  for (const Datum& axis : datum.list()) axes.push_back(resolve(axis));
  return Datum::Of(std::move(axes));
}

// Returns `ask` of the node as an Instance. A wide node may be asked about once for each operand,
// so those are not copied each time.
template <typename Ask>
auto AskInstance(Facts& facts, NodeId node, Ask ask) {
  const Graph& graph = facts.graph();
  const OpDef& op = graph.op(node);
  if (!IsWide(graph, node) || !op.declared()) return ask(NodeInstance(graph, node));
  return ask(Instance{&op, graph.VersionOf(*op.dialect, graph.node(node).region),
                      facts.use_index().OperandsOf(node), graph.params(node),
                      static_cast<int>(graph.node(node).num_outputs)});
}

}  // namespace

Datum Facts::Declared(const Instance& node, const Expr& expr) {
  if (const Datum* literal = expr.literal()) return *literal;
  if (too_deep()) return Datum::Unknown("the declaration refers to itself");
  ++depth_;
  Datum result = graph_.catalog().declaration_evaluator().Evaluate(*this, node, expr);
  --depth_;
  return result;
}

std::optional<int64_t> Facts::AxisRank(const Instance& node, int index) {
  const Expr* expr = node.op->args[index].axis_rank;
  const Datum rank = expr != nullptr ? Declared(node, *expr) : Datum();
  return rank.Is(Kind::kInt) ? std::optional(rank.as_int()) : std::nullopt;
}

Datum Facts::Arg(const Instance& node, int index) {
  const Datum stored = StoredArg(*this, node, index);
  return WithAxesResolved(*this, node, index,
                          stored.is_none() ? DefaultArg(*this, node, index) : stored);
}

Datum Facts::Arg(NodeId node, int index) {
  const OpDef& op = graph_.op(node);
  if (index >= op.num_operands && op.args[index].axis_rank == nullptr) {
    const Datum& stored = graph_.params(node)[index - op.num_operands];
    if (stored.is_number()) return stored;  // The common case, which needs no Instance.
  }
  return AskInstance(*this, node, [&](const Instance& instance) { return Arg(instance, index); });
}

bool Facts::HasDefault(const Instance& node, int index) {
  const ArgDef& arg = node.op->args[index];
  const bool is_operand = index < node.op->num_operands;
  if (is_operand && arg.default_value == nullptr && !arg.nonempty) {
    return index >= node.operands.size() || !node.operands[index];  // Without reading a weight.
  }
  // A pattern means the newest default, which an old version may not share.
  if (StoredArg(*this, node, index).is_none() && arg.DefaultIn(node.version) == arg.default_value)
    return true;
  Instance newest = node;
  newest.version = std::max(node.version, arg.old_default_before);
  const Datum usual = WithAxesResolved(*this, node, index, DefaultArg(*this, newest, index));
  return EqualByValue(Arg(node, index), usual).value_or(false);
}

bool Facts::HasDefault(NodeId node, int index) {
  const OpDef& op = graph_.op(node);
  const bool absent = index < op.num_operands
                          ? !graph_.operand(node, index)
                          : graph_.params(node)[index - op.num_operands].is_none();
  if (absent && op.args[index].old_default_before == 0) return true;
  return AskInstance(*this, node,
                     [&](const Instance& instance) { return HasDefault(instance, index); });
}

const OpDef* Facts::FusedActivation(NodeId node) {
  const OpDef& op = graph_.op(node);
  if (op.fused_arg < 0) return nullptr;
  const Datum name = Arg(node, op.fused_arg);
  if (!name.Is(Kind::kEnum)) return nullptr;
  const EnumDef& choices = *op.args[op.fused_arg].enumeration;
  return choices
      .activations[std::ranges::find(choices.values, name.text()) - choices.values.begin()];
}

bool Facts::MeansAsDeclared(NodeId node) {
  if (graph_.op(node).requirements.empty()) return true;
  return AskInstance(*this, node, [this](const Instance& instance) {
    return std::ranges::all_of(instance.op->requirements, [&](const Requirement& requirement) {
      return !requirement.versions.Has(instance.version) ||
             Declared(instance, *requirement.condition).is_true();
    });
  });
}

}  // namespace graft
