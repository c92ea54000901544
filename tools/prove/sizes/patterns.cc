// The nodes of a sketch: which operators, how many links and operands.
#include "tools/prove/sizes/patterns.h"

#include "tools/prove/sizes/formulas.h"

namespace graft::prove::sizes {

ValueId PatternBuilder::Beyond(std::string_view what) {
  sketch_.GiveUp(Cat("its pattern has ", what));
  return {};
}

ValueId PatternBuilder::Build(const Pattern& pattern, Place place, ValueId first_operand) {
  if (sketch_.has_ended()) return {};
  if (place.node && PlacesElements(*sketch_[place.node].op, place.position) &&
      !pattern.Is<LeafPattern, LiteralPattern, EitherPattern, ParameterPattern>())
    return Beyond("a shape or an index that a node computes");
  const auto output_of = [&](int slot, int output) {
    const std::vector<ValueId>& outputs = sketch_[frame_[slot]->node()].outputs;
    if (output < outputs.size()) return outputs[output];
    return sketch_.Drop(), ValueId();
  };
  return pattern.Visit(
      [&](const LeafPattern&) { return BuildVariable(pattern, place); },
      [&](const LiteralPattern& literal) {
        return literal.value.is_none() ? ValueId() : Filled(place, literal);
      },
      [&](const EitherPattern& either) {
        return Build(*sketch_.choices.OneOf(either.alternatives), place, first_operand);
      },
      [&](const ParameterPattern& use) {
        std::optional<Datum>& slot = frame_[SlotOf(*use.variable)];
        if (!slot) slot = Datum::Of(Build(*use.argument, place));
        return sketch_.ValueIn(*slot);
      },
      [&](const NamedPattern& named) {
        const auto* call = WithoutNames(pattern).As<NodePattern>();
        if (frame_[named.slot]) {
          if (!frame_[named.slot]->Is(Datum::Kind::kNode)) return Beyond("a name with two uses");
          return output_of(named.slot, call != nullptr ? call->output : 0);
        }
        defining_.insert(named.slot);
        const ValueId value = Build(*named.node, place, first_operand);
        defining_.erase(named.slot);
        if (!value || !sketch_[value].producer) return Beyond("a name for what is no node");
        frame_[named.slot] = Datum::Of(sketch_[value].producer);
        return value;
      },
      [&](const OutputPattern& output) {
        const auto definer = summary_.definers.find(output.slot);
        if (!frame_[output.slot] && definer != summary_.definers.end() &&
            !defining_.contains(output.slot))
          Build(*definer->second, {});
        if (!frame_[output.slot]) return Beyond("an output of a node that it has not named");
        return output_of(output.slot, output.output);
      },
      [&](const CallPattern& call) { return BuildCall(call, first_operand); },
      [&](const ChainPattern& chain) { return BuildChain(chain); },
      [&](const GroupPattern&) { return Beyond("a group"); },
      [&](const RepeatPattern&) { return Beyond("a list within a list"); },
      [&](const AllOutputsPattern&) { return Beyond("all outputs within a list"); },
      [&](const ListPattern&) { return Beyond("a list as an operand"); });
}

ValueId PatternBuilder::BuildVariable(const Pattern& pattern, Place place) {
  const int slot = SlotOf(pattern);
  const auto& leaf = pattern.Get<LeafPattern>();
  // A node's name may be used before the place that gives its pattern.
  const auto definer = summary_.definers.find(slot);
  if (slot >= 0 && !frame_[slot] && definer != summary_.definers.end() && !defining_.contains(slot))
    Build(*definer->second, {});
  if (slot >= 0 && frame_[slot]) {
    const ValueId value = sketch_.ValueIn(*frame_[slot]);
    if (!value && !frame_[slot]->is_none()) return Beyond("a name for both a value and a number");
    if (value && leaf.constant) sketch_.Assume(sketch_[value].is_constant);
    return value;
  }
  ValueId value;
  if (!leaf.optional || sketch_.choices.Choose(2) == 1)
    value = Leaf(place, leaf.constant ? Terms::kTrue : sketch_.Fresh(DType::kBool));
  if (slot >= 0) frame_[slot] = Datum::Of(value);
  return value;
}

void PatternBuilder::StartLists(const RepetitionPattern& pattern) {
  has_lists_ = true;
  for (const auto& [inner, outer] : pattern.gathered) {
    if (std::exchange(frame_[outer], Datum::Of(Datum::List()))) Beyond("a list with two uses");
  }
}

void PatternBuilder::Gather(const RepetitionPattern& pattern, absl::FunctionRef<void()> round) {
  for (const auto& [inner, outer] : pattern.gathered) frame_[inner].reset();
  round();
  if (sketch_.has_ended()) return;
  for (const auto& [inner, outer] : pattern.gathered) {
    Datum::List items = frame_[outer]->list();
    items.push_back(frame_[inner].value_or(Datum()));
    frame_[outer] = Datum::Of(std::move(items));
  }
}

ValueId PatternBuilder::BuildChain(const ChainPattern& chain) {
  const int most = std::max(std::min(chain.max_links, Extent::kMostLinks), chain.min_links);
  const size_t count = chain.min_links + sketch_.choices.Choose(most - chain.min_links + 1);
  ValueId value = Build(*chain.bottom, {});
  StartLists(chain);
  for (size_t i = 0; i < count; ++i) Gather(chain, [&] { value = Build(*chain.link, {}, value); });
  return value;
}

std::vector<PatternBuilder::Part> PatternBuilder::PartsOf(const CallPattern& call, const OpDef& op,
                                                          ValueId first_operand) {
  const auto is_repeat = [](const Pattern* pattern) { return pattern->Is<RepeatPattern>(); };
  const int most = op.is_variadic() ? op.num_operands - 1 + Extent::kMostItems : op.num_operands;
  int room = most - std::ssize(call.operands) + std::ranges::count_if(call.operands, is_repeat);
  const auto take = [&] {
    const int count = room > 0 ? static_cast<int>(sketch_.choices.Choose(room + 1)) : 0;
    room -= count;
    return count;
  };
  std::vector<Part> parts;
  for (const Pattern* pattern : call.operands) {
    if (first_operand && parts.empty()) {
      parts.push_back({.value = first_operand});
    } else if (const auto* repeat = pattern->As<RepeatPattern>()) {
      StartLists(*repeat);
      parts.resize(parts.size() + take(), {repeat->item, repeat});
    } else if (const auto* all = pattern->As<AllOutputsPattern>()) {
      const ValueId first = Build(*all->node, {});
      if (!first || !sketch_[first].producer) return Beyond("all outputs of no node"), parts;
      for (const ValueId output : sketch_[sketch_[first].producer].outputs)
        parts.push_back({.value = output});
    } else {
      parts.push_back({pattern});
    }
  }
  static const Pattern kAny = {AnyPattern{}};
  if (op.is_variadic() && call.open &&
      (call.operands.empty() || !is_repeat(call.operands.back()))) {
    has_lists_ = true;
    parts.resize(parts.size() + take(), {&kAny});
  }
  return parts;
}

// The operands that hold data come first, since their ranks bound the others.
void PatternBuilder::BuildOperands(const CallPattern& call, const OpPattern& form, NodeId node,
                                   ValueId first_operand) {
  const OpDef& op = *form.op;
  const std::vector<Part> parts = PartsOf(call, op, first_operand);
  if (parts.size() > op.num_operands && !op.is_variadic()) return sketch_.Drop();
  const int count = std::max<int>(parts.size(), op.num_operands - op.is_variadic());
  sketch_[node].operands.resize(count);
  for (const bool is_structural : {false, true}) {
    for (int i = 0; i < count && !sketch_.has_ended(); ++i) {
      if (PlacesElements(op, i) != is_structural) continue;
      const ArgDef& arg = *op.OperandAt(i);
      const Pattern* named = form.NamedFor(i);
      ValueId value;
      if (i >= parts.size()) {
        const bool is_free = named != nullptr || (call.open && (form.unmentioned >> i & 1) == 0);
        const bool is_constant = is_structural || (named != nullptr && !named->Is<AnyPattern>());
        // An operand without a kind has no default that a declaration could read.
        const bool may_lack = arg.optional && !(arg.kind == ArgKind::kAny && arg.default_value);
        if (is_free && arg.versions.Has(sketch_[node].version) &&
            (!may_lack || sketch_.choices.Choose(2) == 1))
          value = Leaf({node, i}, is_constant ? Terms::kTrue : sketch_.Fresh(DType::kBool));
      } else if (parts[i].repeat != nullptr) {
        if (is_structural && !parts[i].repeat->gathered.empty()) Beyond("a list of shapes");
        Gather(*parts[i].repeat, [&] { value = Build(*parts[i].pattern, {node, i}); });
      } else {
        value = parts[i].value ? parts[i].value : Build(*parts[i].pattern, {node, i});
      }
      if (!value && !arg.optional) sketch_.Drop();
      sketch_[node].operands[i] = Datum::Of(value);
    }
  }
  Datum::List& operands = sketch_[node].operands;
  while (!operands.empty() && operands.back().is_none()) operands.pop_back();
  if (op.is_variadic() && operands.size() < op.num_operands && !op.OperandAt(count)->optional)
    sketch_.Drop();
  if (op.commutative && operands.size() == 2 && !call.ordered && !call.has_lists &&
      sketch_.choices.Choose(2) == 1)
    std::swap(operands[0], operands[1]);
}

ValueId PatternBuilder::BuildCall(const CallPattern& call, ValueId first_operand) {
  const std::vector<Kinds::Kind>& kinds = kinds_.Of(call);
  if (kinds.empty()) return sketch_.Drop(), ValueId();
  const Kinds::Kind kind = sketch_.choices.OneOf(kinds);
  const OpPattern& form = *kind.first;
  const OpDef& op = *form.op;
  const NodeId node = sketch_.Add(Step{.op = &op,
                                       .version = sketch_.VersionOf(op),
                                       .params = Datum::List(op.num_params()),
                                       .variant = kind.has_others ? Cat(++variants_) : ""});
  Step& step = sketch_[node];
  if (op.results.back().variadic) {
    has_lists_ = true;
    step.num_outputs += static_cast<int>(sketch_.choices.Choose(Extent::kMostItems));
  }
  if (op.results.size() != 1) return Beyond("an operator with several kinds of result");
  BuildOperands(call, form, node, first_operand);
  for (int i = op.num_operands; i < std::ssize(op.args) && !sketch_.has_ended(); ++i) {
    if (op.args[i].versions.Has(step.version) &&
        (form.NamedFor(i) != nullptr || (form.unmentioned >> i & 1) == 0))
      step.params[i - op.num_operands] = Parameter(node, i);
  }
  if (call.output >= step.num_outputs) sketch_.Drop();
  if (!sketch_.has_ended()) Finish(form, node);
  // Others of its kind need not ask the same.
  for (const Requirement& requirement : op.requirements) {
    if (kind.has_others || sketch_.has_ended() || !requirement.versions.Has(step.version)) continue;
    Frame frame(op.frame_size);
    sketch_.Assume(Evaluation(sketch_, Evaluation::kExact, step.version, node)
                       .Holds(*requirement.condition, frame));
  }
  return sketch_.has_ended() ? ValueId() : step.outputs[call.output];
}

// Assumes that the node can run, and that its named arguments match.
void PatternBuilder::Finish(const OpPattern& form, NodeId node) {
  const Step& step = sketch_[node];
  Terms& terms = sketch_.terms;
  if (step.op->output_count != nullptr) {
    const Datum count = Evaluation(sketch_, Evaluation::kExact, step.version)
                            .Declared(node, *step.op->output_count);
    if (const std::optional<Symbol> number = sketch_.Scalar(count))
      sketch_.Assume(terms.Equal(number->value, sketch_.Of(step.num_outputs)));
  }
  for (const auto& [arg, wanted] : form.named) {
    if (wanted->Is<AnyPattern>() || sketch_.has_ended()) continue;
    sketch_.Assume(evaluation_.MatchArg(*wanted, evaluation_.Arg(node, arg), node, arg, frame_));
  }
  if (sketch_.has_ended()) return;
  if (!evaluation_.Run(node)) return sketch_.Drop();
  for (const ValueId output : step.outputs) {
    sketch_.Assume(std::exchange(sketch_[output].is_defined, Terms::kTrue));
    if (sketch_[output].rank() > extent_.max_rank) sketch_.Drop();
  }
  nodes_.push_back(node);
}

}  // namespace graft::prove::sizes
