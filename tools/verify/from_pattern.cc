// The structure of a sample: which alternatives, how many links and operands, what feeds a leaf.
#include "tools/verify/from_pattern.h"

namespace graft::verify {

Generated FromPattern(const std::shared_ptr<const Catalog>& catalog, const RuleSummary& summary,
                      int goal, OpKnowledge& knowledge, Choices& choices) {
  const Dialect* needed = goal == kNoGoal ? nullptr : summary.alternatives[goal].dialect;
  std::vector<double> weights;
  for (const Dialect* dialect : summary.dialects) weights.push_back(dialect == needed ? 1 : 0);
  if (std::ranges::max(weights) == 0) std::ranges::fill(weights, 1);
  Sample setting = {catalog, summary.dialects[choices.Pick(Key{} / "dialect", weights)]};
  DrawVersion(choices, setting);
  return PatternSampler(std::move(setting), summary, goal, knowledge, choices).Generate();
}

Generated PatternSampler::Generate() {
  sampler_.MaybeQuantize();
  Generated result;
  std::vector<int> outputs;
  bool complete = true;
  bool ends_at_roots = true;
  for (size_t i = 0; complete && i < summary_.roots.size(); ++i) {
    const Key key = Key{} / "root" / i;
    const Built root = Build(*summary_.roots[i], key);
    const int index = root ? ProducerOf(root->value) : -1;
    complete = index >= 0;
    if (!complete) break;
    if (i == 0) result.root = index;
    const Node node = evaluator_.sample().nodes[index];
    if (node.num_outputs > 1 && !choices_.Maybe(key / "one output", 0.3)) {
      for (int k = 0; k < node.num_outputs; ++k) outputs.push_back(node.first_output + k);
    } else if (choices_.Maybe(key / "consumer", 0.05)) {
      // An output keeps its name, which stops some rewrites.
      ends_at_roots = false;
      complete = sampler_.AddUnary(key / "user", false, root->value).has_value();
      outputs.push_back(evaluator_.sample().nodes.back().first_output);
    } else {
      outputs.push_back(root->value);
    }
  }
  for (const int output : outputs_) {
    if (std::ranges::count(outputs, output) == 0) outputs.push_back(output);
  }
  result.nodes = static_cast<int>(evaluator_.sample().nodes.size());
  result.alternatives = std::move(alternatives_);
  if (complete)
    result.sample = sampler_.Finish(std::move(outputs), ends_at_roots);
  else
    result.failure = sampler_.failure();
  result.effort = evaluator_.effort();
  result.at_edge = sampler_.at_edge();
  return result;
}

int PatternSampler::CellOf(int slot) {
  const auto [entry, is_new] = scope_.try_emplace(slot, cells_.size());
  if (is_new) cells_.push_back({in_producer_ ? -1 : slot});
  return entry->second;
}

int PatternSampler::ProducerOf(int value) const {
  const std::vector<Node>& nodes = evaluator_.sample().nodes;
  const auto found = std::ranges::find_if(nodes, [value](const Node& node) {
    return node.first_output <= value && value < node.first_output + node.num_outputs;
  });
  return found == nodes.end() ? -1 : static_cast<int>(found - nodes.begin());
}

bool PatternSampler::IsGoal(const Pattern& pattern, const OpDef* op) const {
  if (goal_ == kNoGoal) return false;
  const auto found = summary_.alternative_of.find({&pattern, op});
  return found != summary_.alternative_of.end() && found->second == goal_;
}

bool PatternSampler::HoldsGoal(const Pattern& pattern) const {
  if (goal_ == kNoGoal) return false;
  const auto is_goal = [&](const OpPattern& form) { return IsGoal(pattern, form.op); };
  const auto* node = pattern.As<NodePattern>();
  return IsGoal(pattern, nullptr) || (node != nullptr && std::ranges::any_of(node->ops, is_goal)) ||
         std::ranges::any_of(ChildrenOf(pattern),
                             [this](const Pattern* p) { return HoldsGoal(*p); });
}

void PatternSampler::Take(const Pattern& pattern, const OpDef* op) {
  const auto found = summary_.alternative_of.find({&pattern, op});
  if (found != summary_.alternative_of.end()) alternatives_.push_back(found->second);
}

const Pattern& PatternSampler::ChooseBranch(const Pattern& either, Key key) {
  const std::vector<const Pattern*>& branches = either.Get<EitherPattern>().alternatives;
  std::vector<double> weights;
  for (const Pattern* child : branches) weights.push_back(HoldsGoal(*child) ? 1 : 0);
  if (std::ranges::max(weights) == 0) std::ranges::fill(weights, 1);
  const Pattern& branch = *branches[choices_.Pick(key / "branch", weights)];
  Take(branch, nullptr);
  return branch;
}

const OpPattern& PatternSampler::ChooseForm(const Pattern& call, Key key) {
  const std::vector<OpPattern>& forms = call.Get<NodePattern>().ops;
  if (forms.size() == 1) return forms[0];
  const auto own = [&](const OpPattern& form) {
    return form.op->dialect == evaluator_.sample().dialect;
  };
  const bool has_own = std::ranges::any_of(forms, own);
  std::vector<double> weights;
  for (const OpPattern& form : forms) weights.push_back(IsGoal(call, form.op) ? 1 : 0);
  if (std::ranges::max(weights) == 0) {
    for (size_t i = 0; i < weights.size(); ++i) weights[i] = own(forms[i]) || !has_own ? 1 : 0;
  }
  const OpPattern& form = forms[choices_.Pick(key / "op", weights)];
  Take(call, form.op);
  return form;
}

PatternSampler::Built PatternSampler::Build(const Pattern& pattern, Key key,
                                            std::span<const Operand> given) {
  return pattern.Visit(
      [&](const LeafPattern&) { return BuildLeaf(pattern, key); },
      [&](const LiteralPattern& literal) {
        return Built(literal.value.is_none() ? Operand{} : Operand{.leaf = &pattern, .key = key});
      },
      [&](const EitherPattern& either) {
        const Pattern& branch = ChooseBranch(pattern, key);
        return Build(branch, key / (std::ranges::find(either.alternatives, &branch) -
                                    either.alternatives.begin()));
      },
      [&](const ParameterPattern& use) { return BuildParameter(use, key); },
      [&](const NamedPattern& named) { return BuildNamed(named, key, given); },
      [&](const OutputPattern& output) { return BuildOutput(output, key); },
      [&](const CallPattern&) { return BuildCall(pattern, key, given); },
      [&](const GroupPattern&) { return BuildGroup(pattern, key); },
      [&](const ChainPattern& chain) { return BuildChain(chain, key); },
      // These stand for several operands or for an argument, so their call builds them.
      [](const RepeatPattern&) { return Built(); },
      [](const AllOutputsPattern&) { return Built(); }, [](const ListPattern&) { return Built(); });
}

PatternSampler::Built PatternSampler::BuildParameter(const ParameterPattern& use, Key key) {
  const int cell = CellOf(SlotOf(*use.variable));
  if (cells_[cell].value) return Operand{*cells_[cell].value};
  Built built = Build(*use.argument, key);
  if (built && built->leaf != nullptr) built->cells.push_back(cell);
  if (built && built->leaf == nullptr) cells_[cell].value = built->value;
  return built;
}

PatternSampler::Built PatternSampler::BuildOutput(const OutputPattern& output, Key key) {
  if (!Define(output.slot, key) || cells_[CellOf(output.slot)].node < 0) return std::nullopt;
  const Node& node = evaluator_.sample().nodes[cells_[CellOf(output.slot)].node];
  if (output.output >= node.num_outputs) return std::nullopt;
  return Operand{node.first_output + output.output};
}

PatternSampler::Built PatternSampler::BuildNamed(const NamedPattern& pattern, Key key,
                                                 std::span<const Operand> given) {
  const int cell = CellOf(pattern.slot);
  if (cells_[cell].node >= 0) {
    const Node& node = evaluator_.sample().nodes[cells_[cell].node];
    const int output = WithoutNames(*pattern.node).Get<NodePattern>().output;
    return Operand{node.first_output + std::min(output, node.num_outputs - 1)};
  }
  defining_.insert(pattern.slot);
  Built built = Build(*pattern.node, key, given);
  defining_.erase(pattern.slot);
  const int node = built ? ProducerOf(built->value) : -1;
  if (node < 0) return std::nullopt;
  cells_[cell].node = node;
  cells_[cell].value = evaluator_.sample().nodes[node].first_output;
  return built;
}

// A node's name may be used before the place that gives its pattern.
bool PatternSampler::Define(int slot, Key key) {
  const auto definer = summary_.definers.find(slot);
  if (in_producer_ || definer == summary_.definers.end() || defining_.contains(slot) ||
      cells_[CellOf(slot)].value) {
    return true;
  }
  return Build(*definer->second, key / "defined").has_value();
}

PatternSampler::Built PatternSampler::BuildLeaf(const Pattern& pattern, Key key) {
  Operand operand = {.leaf = &pattern, .key = key};
  if (const auto* variable = pattern.As<VariablePattern>()) {
    if (!Define(variable->slot, key)) return std::nullopt;
    const int cell = CellOf(variable->slot);
    if (cells_[cell].value) return Operand{*cells_[cell].value};
    operand.cells = {cell};
  }
  if (pattern.Get<LeafPattern>().constant || !IsProduced(key)) return operand;
  Built built = BuildProducer(key / "producer");
  if (built && !operand.cells.empty()) cells_[operand.cells[0]].value = built->value;
  return built;
}

bool PatternSampler::IsProduced(Key key) {
  const double odds = summary_.asks_for_ranges ? 0.45 : summary_.tested.empty() ? 0.02 : 0.2;
  return !in_producer_ && choices_.Maybe(key / "produced", odds);
}

// A condition can ask what a value comes from, or what bounds it has.
PatternSampler::Built PatternSampler::BuildProducer(Key key) {
  enum Way : uint8_t { kBounded, kTested, kAnyUnary };
  const int way = choices_.Pick(
      key, {summary_.asks_for_ranges ? 8 : 0.3, summary_.tested.empty() ? 0 : 4.0, 0.3});
  if (way != kTested) {
    const std::optional<int> node = sampler_.AddUnary(key / way, way == kBounded, kAbsent);
    return node ? Built(Operand{evaluator_.sample().nodes[*node].first_output}) : std::nullopt;
  }
  const int which = choices_.Below(key / "which", summary_.tested.size());
  // Its names are its own.
  std::map<int, int> outer = std::exchange(scope_, {});
  in_producer_ = true;
  const Built built = Build(*summary_.tested[which], key / "tested" / which);
  in_producer_ = false;
  scope_ = std::move(outer);
  return built && built->value != kAbsent ? built : std::nullopt;
}

bool PatternSampler::Repeat(const RepetitionPattern& pattern, int count,
                            absl::FunctionRef<bool(int)> round) {
  for (const RepetitionPattern::Gathered& name : pattern.gathered) {
    const Cell& list = cells_[CellOf(name.outer)];
    if (list.is_list) count = static_cast<int>(list.rounds.size());
  }
  for (int i = 0; i < count; ++i) {
    for (const RepetitionPattern::Gathered& name : pattern.gathered) {
      const int list = CellOf(name.outer);
      scope_.erase(name.inner);
      if (i < cells_[list].rounds.size()) {
        scope_[name.inner] = cells_[list].rounds[i];
      } else {
        const int cell = CellOf(name.inner);
        cells_[list].rounds.push_back(cell);
      }
    }
    if (!round(i)) return false;
  }
  for (const RepetitionPattern::Gathered& name : pattern.gathered)
    cells_[CellOf(name.outer)].is_list = true;
  return true;
}

PatternSampler::Built PatternSampler::BuildChain(const ChainPattern& chain, Key key) {
  const double several = chain.max_links > 1 ? 1 : 0;
  const int count =
      choices_.Pick(key / "links", {chain.min_links == 0 ? 3.0 : 0, 4, 2 * several, 0.4 * several});
  depth_ += count;
  const DTypeSet wanted = sampler_.wanted_types();
  if (count > 0) sampler_.set_wanted_types(kAllTypes);
  Built built = Build(*chain.bottom, key / "bottom");
  sampler_.set_wanted_types(wanted);
  depth_ -= count;
  const auto add_link = [&](int i) {
    const Operand below = *built;
    built = Build(*chain.link, key / i, {&below, 1});
    return built.has_value();
  };
  return built && Repeat(chain, count, add_link) ? built : std::nullopt;
}

PatternSampler::Built PatternSampler::BuildGroup(const Pattern& group, Key key) {
  const std::vector<const Pattern*>& leaves = group.Get<GroupPattern>().operands;
  std::vector<Operand> terms;
  for (size_t i = 0; i < leaves.size(); ++i) {
    ++depth_;
    const Built term = Build(*leaves[i], key / "term" / i);
    --depth_;
    if (!term) return std::nullopt;
    terms.push_back(*term);
  }
  while (terms.size() > 1) {
    const Key own = key / terms.size();
    Operand pair[2];
    for (const int side : {0, 1}) {
      const auto term = terms.begin() + choices_.Below(own / "side" / side, terms.size());
      pair[side] = *term;
      terms.erase(term);
    }
    const Built joined = BuildCall(group, own, pair);
    if (!joined) return std::nullopt;
    terms.push_back(*joined);
  }
  return terms[0];
}

bool PatternSampler::AppendOperands(const Pattern& pattern, Key key,
                                    std::vector<Operand>& operands) {
  const auto* all = pattern.As<AllOutputsPattern>();
  Built built = Build(all ? *all->node : pattern, key);
  if (!built || (all && ProducerOf(built->value) < 0)) return false;
  const int count = all ? evaluator_.sample().nodes[ProducerOf(built->value)].num_outputs : 1;
  for (int i = 0; i < count; ++i, ++built->value) operands.push_back(*built);
  return true;
}

// Those of the call's children that `operands` does not cover yet.
bool PatternSampler::AppendChildren(const CallPattern& call, const OpPattern& form, Key key,
                                    std::vector<Operand>& operands) {
  const OpDef& op = *form.op;
  const DTypeSet wanted = sampler_.wanted_types();
  const auto position = [&] { return static_cast<int>(operands.size()); };
  const auto append = [&](const Pattern& child, Key own) {
    sampler_.set_wanted_types(sampler_.OperandTypes(op, position(), wanted));
    return AppendOperands(child, own, operands);
  };
  const auto repeats = [](const Pattern* child) { return child->Is<RepeatPattern>(); };
  for (size_t i = operands.size(); i < call.operands.size(); ++i) {
    const Pattern& child = *call.operands[i];
    const Key own = key / "operand" / i;
    if (!repeats(&child)) {
      if (!append(child, own)) return false;
      continue;
    }
    const auto later = std::span(call.operands).subspan(i + 1);
    const int64_t room =
        op.num_operands - position() - std::ssize(later) + std::ranges::count_if(later, repeats);
    double weights[] = {2.5, 3, 2.5, 0.6};
    for (int count = 1; count < std::size(weights); ++count)
      weights[count] *= op.is_variadic() || count <= room ? 1 : 0;
    const auto& repeat = child.Get<RepeatPattern>();
    const auto round = [&](int k) { return append(*repeat.item, own / k); };
    if (!Repeat(repeat, choices_.Pick(own / "count", weights), round)) return false;
  }
  // A condition can reach an operand that the pattern leaves open, through `operands(n)`.
  const int next = position();
  if (!call.open || next >= op.num_operands || op.args[next].kind != ArgKind::kAny ||
      (form.unmentioned >> next & 1) != 0 || form.NamedFor(next) != nullptr ||
      !IsProduced(key / "open")) {
    return true;
  }
  sampler_.set_wanted_types(sampler_.OperandTypes(op, next, wanted));
  const Built produced = BuildProducer(key / "open" / "producer");
  if (produced) operands.push_back(*produced);
  return produced.has_value();
}

PatternSampler::Built PatternSampler::BuildCall(const Pattern& call, Key key,
                                                std::span<const Operand> given) {
  const OpPattern& form = ChooseForm(call, key);
  std::vector<Operand> operands(given.begin(), given.end());
  const DTypeSet wanted = sampler_.wanted_types();
  ++depth_;
  const bool complete =
      !call.Is<CallPattern>() || AppendChildren(call.Get<CallPattern>(), form, key, operands);
  --depth_;
  sampler_.set_wanted_types(wanted);
  if (!complete) return std::nullopt;

  const std::vector<Cell> cells = cells_;
  const std::map<int, int> scope = scope_;
  const size_t taken = alternatives_.size();
  const Key own = key / form.op->name;
  const std::optional<int> index = sampler_.AddNode(own, *form.op, [&](Node& node) {
    cells_ = cells;
    scope_ = scope;
    alternatives_.resize(taken);
    return Fill(call, form, operands, depth_ == 0, own, node);
  });
  if (!index) return std::nullopt;
  const auto& pattern = call.Get<NodePattern>();
  const int value = evaluator_.sample().nodes[*index].first_output + pattern.output;
  if (pattern.shared && depth_ > 0 && choices_.Maybe(key / "shared", 0.15))
    outputs_.push_back(value);
  return Operand{value};
}

}  // namespace graft::verify
