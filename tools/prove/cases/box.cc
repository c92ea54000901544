// The nodes of a form: which alternatives, how many links and operands.
#include "tools/prove/cases/box_builder.h"

namespace graft::prove {

using verify::kAbsent;

bool ForEachForm(const BoxRequest& request, const Box& box, FormVisitor visit) {
  Odometer choices;
  do {
    BoxBuilder builder(request, box, choices);
    const Form* form = builder.Build();
    if (builder.gave_up() || (form != nullptr && !visit(*form))) return false;
  } while (choices.Advance());
  return true;
}

BoxBuilder::BoxBuilder(const BoxRequest& request, const Box& box, Odometer& choices)
    : request_(request),
      box_(box),
      choices_(choices),
      form_{{{request.catalog, choices.OneOf(request.summary.dialects)}}},
      graph_(request.catalog, form_.sample.dialect),
      facts_(graph_) {
  if (!box.versions.empty() && form_.sample.dialect->newest > 0)
    form_.sample.versions = {{form_.sample.dialect->version_key(), choices.OneOf(box.versions)}};
  graph_.TrustDeclarations();
  graph_.mutable_region(Graph::kMain).versions = form_.sample.versions;
}

std::nullopt_t BoxBuilder::GiveUp() {
  gave_up_ = true;
  return std::nullopt;
}

const Form* BoxBuilder::Build() {
  if (!request_.may_try()) return GiveUp(), nullptr;
  for (const Pattern* pattern : request_.summary.roots) {
    const Built root = Build(*pattern);
    const Node* node = root ? ProducerOf(root->value) : nullptr;
    if (node == nullptr) return nullptr;
    if (form_.sample.outputs.empty()) form_.root = node - form_.sample.nodes.data();
    for (int i = 0; i < node->num_outputs; ++i)
      form_.sample.outputs.push_back(node->first_output + i);
  }
  // A shape that nodes compute from data would need that data's values listed.
  const std::vector<bool> is_structural = form_.StructuralValues();
  for (size_t i = 0; i < is_structural.size(); ++i) {
    if (is_structural[i] && form_.is_free[i]) return GiveUp(), nullptr;
  }
  return &form_;
}

const BoxBuilder::Node* BoxBuilder::ProducerOf(int value) const {
  for (const Node& node : form_.sample.nodes) {
    if (node.first_output <= value && value < node.first_output + node.num_outputs) return &node;
  }
  return nullptr;
}

BoxBuilder::Built BoxBuilder::Build(const Pattern& pattern, std::span<const Operand> given,
                                    bool is_named) {
  return pattern.Visit(
      [&](const AnyPattern&) { return Built({.leaf = &pattern}); },
      [&](const VariablePattern& variable) { return BuildVariable(pattern, variable.slot); },
      [&](const LiteralPattern& literal) {
        return Built({.leaf = literal.value.is_none() ? nullptr : &pattern});
      },
      [&](const EitherPattern& either) {
        return Build(*choices_.OneOf(either.alternatives), given, is_named);
      },
      [&](const ParameterPattern& use) {
        const int slot = SlotOf(*use.variable);
        if (values_.contains(slot)) return Built(Operand{values_[slot]});
        Built built = Build(*use.argument);
        if (built && built->leaf != nullptr) built->slots.push_back(slot);
        if (built && built->leaf == nullptr) values_[slot] = built->value;
        return built;
      },
      [&](const NamedPattern& named) -> Built {
        const auto* call = WithoutNames(pattern).As<NodePattern>();
        if (values_.contains(named.slot))
          return Operand{values_[named.slot] + (call != nullptr ? call->output : 0)};
        defining_.insert(named.slot);
        Built built = Build(*named.node, given, true);
        defining_.erase(named.slot);
        if (!built || ProducerOf(built->value) == nullptr) return built ? GiveUp() : std::nullopt;
        values_[named.slot] = ProducerOf(built->value)->first_output;
        return built;
      },
      [&](const OutputPattern& output) -> Built {
        const Built first = BuildVariable(pattern, output.slot);
        if (!first || first->leaf != nullptr) return first ? GiveUp() : std::nullopt;
        if (output.output >= ProducerOf(first->value)->num_outputs) return std::nullopt;
        return Operand{first->value + output.output};
      },
      [&](const CallPattern& call) -> Built {
        std::vector<Operand> operands(given.begin(), given.end());
        for (size_t i = given.size(); i < call.operands.size(); ++i) {
          if (!AppendOperands(*call.operands[i], operands)) return std::nullopt;
        }
        // Only a rule that names the node can tell in which order its operands are.
        return BuildCall(call, std::move(operands), is_named && !call.ordered);
      },
      [&](const GroupPattern& group) { return BuildGroup(group); },
      [&](const ChainPattern& chain) { return BuildChain(chain); },
      [&](const RepeatPattern&) { return Built(GiveUp()); },
      [&](const AllOutputsPattern&) { return Built(GiveUp()); },
      [&](const ListPattern&) { return Built(GiveUp()); });
}

// A node's name may be used before the place that gives its pattern.
BoxBuilder::Built BoxBuilder::BuildVariable(const Pattern& pattern, int slot) {
  const auto definer = request_.summary.definers.find(slot);
  if (!values_.contains(slot) && definer != request_.summary.definers.end() &&
      !defining_.contains(slot) && !Build(*definer->second))
    return std::nullopt;
  return values_.contains(slot) ? Operand{values_[slot]} : Operand{kAbsent, &pattern, {slot}};
}

bool BoxBuilder::Repeat(const RepetitionPattern& pattern, size_t count,
                        absl::FunctionRef<bool()> round) {
  for (const auto& [inner, outer] : pattern.gathered) {
    if (!lists_.insert(outer).second) return GiveUp(), false;
  }
  for (size_t i = 0; i < count; ++i) {
    for (const auto& [inner, outer] : pattern.gathered) {
      values_.erase(inner);
      floats_.erase(inner);
    }
    if (!round()) return false;
  }
  return true;
}

bool BoxBuilder::AppendOperands(const Pattern& pattern, std::vector<Operand>& operands) {
  if (const auto* repeat = pattern.As<RepeatPattern>()) {
    return Repeat(*repeat, choices_.Choose(box_.repeats + 1), [&] {
      const size_t first = operands.size();
      if (!AppendOperands(*repeat->item, operands)) return false;
      for (const auto& [inner, outer] : repeat->gathered) {
        for (Operand& operand : std::span(operands).subspan(first))
          std::erase(operand.slots, inner);
      }
      return true;
    });
  }
  const auto* all = pattern.As<AllOutputsPattern>();
  Built built = Build(all != nullptr ? *all->node : pattern);
  if (!built || (all != nullptr && ProducerOf(built->value) == nullptr)) return false;
  const int count = all != nullptr ? ProducerOf(built->value)->num_outputs : 1;
  for (int i = 0; i < count; ++i, ++built->value) operands.push_back(*built);
  return true;
}

BoxBuilder::Built BoxBuilder::BuildChain(const ChainPattern& chain) {
  const int most = std::max(std::min(chain.max_links, box_.repeats), chain.min_links);
  const size_t count = chain.min_links + choices_.Choose(most - chain.min_links + 1);
  Built built = Build(*chain.bottom);
  const auto add_link = [&] {
    const Operand below = *built;
    return (built = Build(*chain.link, {&below, 1})).has_value();
  };
  return built && Repeat(chain, count, add_link) ? built : std::nullopt;
}

BoxBuilder::Built BoxBuilder::BuildGroup(const GroupPattern& group) {
  std::vector<Operand> terms;
  for (const Pattern* operand : group.operands) {
    if (!AppendOperands(*operand, terms)) return std::nullopt;
  }
  while (terms.size() > 1) {
    const size_t second = 1 + choices_.Choose(terms.size() - 1);
    const size_t first = choices_.Choose(second);
    const Built joined = BuildCall(group, {terms[first], terms[second]}, false);
    if (!joined) return std::nullopt;
    terms[first] = *joined;
    terms.erase(terms.begin() + second);
  }
  return terms[0];
}

BoxBuilder::Built BoxBuilder::BuildCall(const NodePattern& call, std::vector<Operand> operands,
                                        bool is_named) {
  const OpPattern& form = call.ops[choices_.Choose(call.ops.size())];
  const OpDef& op = *form.op;
  if (!op.dialect->Declares(op, VersionOf(op)) || op.random || op.effects ||
      (operands.size() > op.num_operands && !op.is_variadic()))
    return std::nullopt;
  if (is_named && op.commutative && operands.size() == 2 && choices_.Choose(2) == 1)
    std::swap(operands[0], operands[1]);
  Node node = {&op, {}, std::vector<Datum>(op.num_params())};
  if (!Fill(form, operands, call.open, node) || !AddNode(std::move(node), call.output))
    return std::nullopt;
  return Operand{form_.sample.nodes.back().first_output + call.output};
}

bool BoxBuilder::AddNode(Node node, int output) {
  const OpDef& op = *node.op;
  const int least =
      std::max<int>(std::ranges::count(op.results, false, &ResultDef::optional), output + 1);
  const int most = op.results.back().variadic ? box_.repeats + 1 : std::ssize(op.results);
  if (least > most) return false;
  node.num_outputs = least + static_cast<int>(choices_.Choose(most - least + 1));
  while (!node.operands.empty() && node.operands.back() == kAbsent) node.operands.pop_back();
  std::vector<ValueId> operands;
  for (const int operand : node.operands)
    operands.push_back(operand == kAbsent ? ValueId() : ids_[operand]);
  if (!request_.may_try()) return GiveUp(), false;
  if (!CheckArity(op, VersionOf(op), operands, node.params, node.num_outputs).ok()) return false;
  const NodeId id = graph_.AddNode(Graph::kMain, op, operands, node.params, node.num_outputs);
  if (!facts_.CheckTypes(id).ok()) return false;
  node.first_output = static_cast<int>(ids_.size());
  for (const ValueId result : graph_.outputs(id)) {
    ids_.push_back(result);
    form_.sample.values.push_back({ValueKind::kResult});
    form_.is_free.push_back(false);
  }
  form_.sample.nodes.push_back(std::move(node));
  return true;
}

}  // namespace graft::prove
