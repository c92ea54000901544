// One node of a pattern: its leaves, its named arguments, and what `..` leaves free.
#include "engine/eval/interpreter.h"
#include "engine/ir/equality.h"
#include "tools/verify/from_pattern.h"

namespace graft::verify {
namespace {

Datum NotYet() { return Datum::Unknown("it is not drawn yet"); }

Datum EvaluateHint(const Hint& hint, Facts& facts, Frame frame, int version) {
  for (const ApplyExpr* call : hint.path) {
    Frame inner(call->function->frame_size, NotYet());
    for (size_t i = 0; i < call->args.size(); ++i)
      inner[i] = Interpreter(facts, frame, version, nullptr).Evaluate(*call->args[i]);
    frame = std::move(inner);
  }
  return Interpreter(facts, frame, version, nullptr).Evaluate(*hint.other);
}

}  // namespace

Frame PatternSampler::CurrentFrame() {
  Frame frame(summary_.rule.frame_size, NotYet());
  for (const auto& [slot, index] : scope_) {
    const Cell& cell = cells_[index];
    if (cell.node >= 0) {
      frame[slot] = evaluator_.NodeDatum(cell.node);
    } else if (cell.value) {
      frame[slot] = evaluator_.ValueDatum(*cell.value);
    } else if (cell.datum) {
      frame[slot] = cell.datum;
    }
  }
  return frame;
}

ArgRequest PatternSampler::RequestFor(std::span<const int> cells, std::string_view field) {
  ArgRequest request;
  Frame frame;
  const Graph& graph = evaluator_.facts().graph();
  const int version = graph.VersionOf(graph.dialect(), Graph::kMain);
  for (const Hint& hint : summary_.hints) {
    const auto is_subject = [&](int cell) { return cells_[cell].slot == hint.slot; };
    if (in_producer_ ||
        (hint.slot < 0 ? hint.field != field : std::ranges::none_of(cells, is_subject)))
      continue;
    if (frame.empty()) {
      frame = CurrentFrame();
      Interpreter interpreter(evaluator_.facts(), frame, version, nullptr);
      for (const Clause& clause : summary_.rule.clauses) {
        if (const auto* let = clause.As<LetClause>())
          interpreter.Bind(let->target, interpreter.Evaluate(*let->value));
      }
    }
    const Datum other = EvaluateHint(hint, evaluator_.facts(), frame, version);
    Datum::List* const lists[] = {&request.values, &request.shapes, &request.ranks,
                                  &request.dtypes};
    const bool several = hint.is_list_of_them && other.Is(Datum::Kind::kList);
    for (const Datum& one : several ? std::span(other.list()) : std::span(&other, 1)) {
      if (!one.is_unknown() && !one.is_none()) lists[hint.aspect]->push_back(one);
    }
  }
  return request;
}

bool PatternSampler::FillFree(Key key, Node& node, int position, const ArgRequest& request) {
  const ArgDef& arg = *node.op->OperandAt(position);
  if (arg.kind != ArgKind::kAny && position < node.op->num_operands)
    return sampler_.SetArg(key, node, position, sampler_.DrawArg(key, node, position, request),
                           request);
  if (!arg.versions.Has(evaluator_.VersionOf(*node.op))) return true;
  if (arg.optional && !request.present && !choices_.Maybe(key / "present", 0.5)) return true;
  return sampler_.DrawOperand(key, node, position, request);
}

bool PatternSampler::FillLeaf(const Operand& operand, Node& node, int position) {
  const Pattern& leaf = *operand.leaf;
  const ArgDef& arg = *node.op->OperandAt(position);
  // What suits an operand depends on the operator that takes it.
  const Key key = operand.key / node.op->name;
  const auto bound = std::ranges::find_if(
      operand.cells, [this](int cell) { return cells_[cell].value || cells_[cell].datum; });
  const ArgRequest constant = {.constant = true};
  bool filled = true;
  if (bound != operand.cells.end() && cells_[*bound].value) {
    OperandOf(node, position) = *cells_[*bound].value;
  } else if (bound != operand.cells.end()) {
    filled = !arg.variadic && sampler_.SetArg(key, node, position, *cells_[*bound].datum, constant);
  } else if (const auto* literal = leaf.As<LiteralPattern>()) {
    const bool is_data = arg.kind == ArgKind::kAny || arg.kind == ArgKind::kInts || arg.variadic;
    filled = is_data ? sampler_.SetLiteral(key, node, position, literal->value)
                     : sampler_.SetArg(key, node, position, literal->value, constant);
  } else {
    ArgRequest request = RequestFor(operand.cells, arg.name);
    request.constant = leaf.Get<LeafPattern>().constant;
    request.present = !leaf.Get<LeafPattern>().optional;
    filled = FillFree(key, node, position, request);
  }
  for (const int cell : operand.cells) cells_[cell].value = OperandOf(node, position);
  return filled;
}

// A value that the pattern of a named argument, or of one of its items, matches.
Datum PatternSampler::Spell(const Pattern& pattern, Key key, const Node& node, int index) {
  if (const auto* literal = pattern.As<LiteralPattern>()) return literal->value;
  if (pattern.Is<EitherPattern>()) return Spell(ChooseBranch(pattern, key), key, node, index);
  if (const auto* list = pattern.As<ListPattern>()) {
    Datum::List items;
    for (size_t i = 0; i < list->items.size(); ++i)
      items.push_back(Spell(*list->items[i], key / i, node, index));
    return Datum::Of(std::move(items));
  }
  const int cell = pattern.Is<VariablePattern>() ? CellOf(SlotOf(pattern)) : -1;
  if (cell >= 0 && cells_[cell].datum) return *cells_[cell].datum;
  if (cell >= 0 && cells_[cell].value) {
    return *cells_[cell].value == kAbsent ? Datum()
                                          : ToNested(evaluator_.tensor(*cells_[cell].value));
  }
  const ArgRequest request = RequestFor({&cell, cell >= 0 ? 1U : 0U}, "");
  Datum item = sampler_.DrawItem(key, node, index, request);
  // A row of a table, as in `paddings: [[0, 0], rows, columns, [0, 0]]`.
  if (node.op->args[index].kind == ArgKind::kAny && choices_.Maybe(key / "row", 0.5))
    item = Datum::Of(Datum::List{item, sampler_.DrawItem(key / "second", node, index, request)});
  if (cell >= 0) cells_[cell].datum = item;
  return item;
}

bool PatternSampler::FillNamed(const Pattern& pattern, Key key, Node& node, int index) {
  const int cell = pattern.Is<VariablePattern>() ? CellOf(SlotOf(pattern)) : -1;
  const bool is_free = cell >= 0 && !cells_[cell].datum && !cells_[cell].value;
  ArgRequest request = is_free ? RequestFor({&cell, 1}, node.op->args[index].name) : ArgRequest();
  request.constant = true;
  if (is_free) {
    if (!sampler_.SetArg(key, node, index, sampler_.DrawArg(key, node, index, request), request))
      return false;
    cells_[cell].datum = evaluator_.Arg(node, index);
    return !cells_[cell].datum->is_unknown();
  }
  const Datum datum = Spell(pattern, key, node, index);
  const bool is_default = node.op->args[index].optional &&
                          EqualByValue(evaluator_.Arg(node, index), datum).value_or(false);
  return (is_default && !choices_.Maybe(key / "spelled", 0.6)) ||
         sampler_.SetArg(key, node, index, datum, request);
}

bool PatternSampler::Fill(const Pattern& call, const OpPattern& form,
                          std::span<const Operand> operands, bool is_root, Key key, Node& node) {
  const OpDef& op = *form.op;
  const int count = static_cast<int>(operands.size());
  if (count > op.num_operands && !op.is_variadic()) return false;
  for (const Operand& operand : operands) node.operands.push_back(operand.value);
  const auto is_data = [&](int i) { return op.OperandAt(i)->kind == ArgKind::kAny; };
  const auto named = [&](int index) -> const Pattern* {
    const Pattern* found = form.NamedFor(index);
    return found == nullptr || found->Is<AnyPattern>() ? nullptr : found;
  };
  const auto is_left_out = [&](int index) { return (form.unmentioned >> index & 1) != 0; };

  // Data comes first, and among it what is computed, since all else is made to fit that.
  for (const bool constants : {false, true}) {
    for (int i = 0; i < count; ++i) {
      const Pattern* leaf = operands[i].leaf;
      if (leaf == nullptr || !is_data(i)) continue;
      const bool is_late =
          op.broadcasts && (leaf->Is<LiteralPattern>() || leaf->Get<LeafPattern>().constant);
      if (is_late == constants && !FillLeaf(operands[i], node, i)) return false;
    }
  }
  int total = std::max(count, op.num_operands);
  if (op.is_variadic() && call.Get<NodePattern>().open)
    total += choices_.Pick(key / "more", {2, 2, 0.7});
  for (int i = count; i < total; ++i) {
    const int index = std::min(i, op.num_operands - 1);
    if (!is_data(i) || named(index) != nullptr || is_left_out(index)) continue;
    if (!FillFree(key / i, node, i, RequestFor({}, op.args[index].name))) return false;
  }
  for (int i = 0; i < op.args.size(); ++i) {
    const Key own = key / op.args[i].name;
    const bool is_operand = i < op.num_operands;
    bool filled = true;
    if (is_operand && i < count) {
      filled = operands[i].leaf == nullptr || is_data(i) || FillLeaf(operands[i], node, i);
    } else if (const Pattern* pattern = named(i)) {
      filled = FillNamed(*pattern, own, node, i);
    } else if (!(is_operand && is_data(i)) && (!is_left_out(i) || (is_root && i == op.fused_arg))) {
      const ArgRequest request = RequestFor({}, op.args[i].name);
      filled = sampler_.SetArg(own, node, i, sampler_.DrawArg(own, node, i, request), request);
    }
    if (!filled) return false;
  }
  const bool is_ordered = call.Is<CallPattern>() && call.Get<CallPattern>().ordered;
  if (op.commutative && !is_ordered && node.operands.size() == 2 &&
      choices_.Maybe(key / "swapped", 0.3)) {
    std::swap(node.operands[0], node.operands[1]);
  }
  sampler_.DrawOutputCount(key, node, call.Get<NodePattern>().output + 1);
  return true;
}

}  // namespace graft::verify
