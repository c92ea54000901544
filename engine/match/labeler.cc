#include "engine/match/labeler.h"

#include <algorithm>

#include "engine/match/packed_constants.h"

namespace graft {
namespace {

void SortUnique(std::vector<uint32_t>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

}  // namespace

// Labels the nodes that plainly meet no item, as most do. Which operator comes next in a graph
// cannot be predicted, so it does not branch on the number of operands or parameters. It lasts
// only until the graph or the labels grow.
class Labeler::Glancer {
 public:
  explicit Glancer(Labeler& labeler)
      : graph_(labeler.graph_),
        labels_(labeler.labels_.data()),
        glances_(labeler.automaton_.glances()),
        numbers_(labeler.automaton_.anchored_numbers()),
        no_param_(&labeler.no_param_) {}

  // Returns whether it has labeled the node.
  [[gnu::always_inline]] bool Labels(NodeId id) const {
    const Node& node = graph_.node(id);
    const OpDef& op = *node.op;
    const Automaton::Glance& glance = glances_[std::min<size_t>(op.id, glances_.size() - 1)];
    const uint32_t last = node.num_operands - 1;
    if (!glance.is_enough || op.stays_unfolded || node.num_outputs != 1 ||
        last >= Automaton::Glance::kMaxOperands)
      return false;
    const Use* uses = &graph_.use(UseId(node.first_use));
    const Label a = labels_[PlaceOf(uses[0].value)];
    const Label b = labels_[PlaceOf(uses[last / 2].value)];
    const Label c = labels_[PlaceOf(uses[last].value)];
    const Datum* const choices[] = {no_param_, graph_.params(id).data() + glance.param};
    const Datum& param = *choices[glance.has_param];
    const uint64_t by_param = numbers_.Has(op.id, param.as_int()) | !param.Is(Datum::Kind::kInt);
    const uint64_t by_operator =
        glance.operators >> a % 64 | glance.operators >> b % 64 | glance.operators >> c % 64;
    // One less than a label has the highest bit if there are items, or if there is no label yet.
    const Label by_items = ((a - 1) | (b - 1) | (c - 1)) / kHasItems;
    if (((by_param & glance.has_param) | by_operator | by_items) % 2 != 0) return false;
    labels_[PlaceOf(ValueId(node.first_output))] = Automaton::SymbolOf(op);
    return true;
  }

 private:
  const Graph& graph_;
  Label* labels_;
  std::span<const Automaton::Glance> glances_;
  Automaton::NumberSet numbers_;
  const Datum* no_param_;
};

Labeler::Labeler(const Automaton& automaton, const Graph& graph)
    : automaton_(automaton), graph_(graph) {
  labels_.reserve(2 * graph.value_limit());  // Untouched memory is free; growing would copy.
}

Labeler::Symbol Labeler::OperatorAt(NodeId node, int operand) const {
  const ValueId value = graph_.operand(node, operand);
  if (!value) return Automaton::kNothing;
  if (const NodeId producer = graph_.value(value).producer)
    return Automaton::SymbolOf(graph_.op(producer));
  return graph_.constant(value) != nullptr ? Automaton::kConstant : Automaton::kNothing;
}

inline uint64_t Labeler::LiteralAt(NodeId node, int param) const {
  const Datum& stored = graph_.params(node)[param];
  const Expr* fallback = stored.is_none() ? graph_.op(node).param(param).default_value : nullptr;
  return (fallback != nullptr ? fallback->Get<LiteralExpr>().value : stored).Hash();
}

// Of items whose anchors have passed, notes those that match.
void Labeler::Meet(NodeId node, std::span<const Automaton::Item> items) {
  for (const Automaton::Item& item : items) {
    // The items above this one follow it, and their rules follow its own.
    __builtin_prefetch(&item + 1);
    __builtin_prefetch(automaton_.rules(item.rules).data());
    const auto passes = [&](const Automaton::Check& check) {
      if (!check.is_operand) return LiteralAt(node, check.index) == check.tested;
      return (Automaton::BitOf(OperatorAt(node, check.index)) & check.tested) != 0 ||
             ((Automaton::BitOf(Automaton::kConstant) & check.tested) != 0 &&
              StorageOf(graph_, graph_.operand(node, check.index)));
    };
    if (!std::ranges::all_of(automaton_.checks(item.checks), passes)) continue;
    if (item.symbol != 0) items_.push_back(item.symbol);
    for (const uint32_t rule : automaton_.rules(item.rules)) candidates_.push_back(rule);
  }
}

void Labeler::LookUp(NodeId node, const Automaton::Index& index, uint64_t key) {
  if (const auto found = index.items.find(key); found != index.items.end())
    Meet(node, automaton_.items(found->second));
}

void Labeler::LookUpItems(NodeId node, const Automaton::Index& index, Label label) {
  const Symbol* state = &states_[label - kHasItems];
  const uint64_t place = Automaton::PlaceOf(graph_.op(node).id, index.index);
  for (const Symbol item : std::span(state + 2, state[1])) {
    if (item < Automaton::kFirstItem) {
      LookUp(node, index, item);
    } else if (const auto above = automaton_.ItemsAbove(item); above.size() > 1) {
      Meet(node, std::ranges::equal_range(above, place, {}, &Automaton::Item::place));
    } else if (above[0].place == place) {
      Meet(node, above);
    }
  }
  if ((index.operators & Automaton::BitOf(state[0])) != 0) LookUp(node, index, state[0]);
}

Labeler::Label Labeler::LabelWithItems(const Node& node) {
  if (items_.size() > 1) SortUnique(items_);
  Label label = labels_[PlaceOf(ValueId(node.first_output))];
  const Symbol* old = label >= kHasItems ? &states_[label - kHasItems] : nullptr;
  if (old == nullptr || !std::ranges::equal(std::span(old + 2, old[1]), items_)) {
    label = kHasItems + states_.size();
    states_.push_back(Automaton::SymbolOf(*node.op));
    states_.push_back(items_.size());
    for (const Symbol item : items_) states_.push_back(item);
  }
  return label;
}

// Labels the node, or returns one that must be labeled first.
[[gnu::always_inline]] inline NodeId Labeler::Step(NodeId id) {
  const Node& node = graph_.node(id);
  Label* const labels = labels_.data();
  items_.clear();
  candidates_.clear();
  if (const Automaton::Table* table = automaton_.TableOf(*node.op)) {
    for (const Automaton::Index& index : table->operands) {
      if (index.index >= node.num_operands) break;
      const ValueId value = graph_.use(UseId(node.first_use + index.index)).value;
      if (!value) continue;
      Label label = labels[PlaceOf(value)];
      if (label == kUnlabeled) {
        if (const NodeId producer = graph_.value(value).producer) return producer;
        label = labels[PlaceOf(value)] = OperatorAt(id, index.index);
      }
      if (label >= kHasItems) {
        LookUpItems(id, index, label);
      } else if ((index.operators & Automaton::BitOf(label)) != 0) {
        LookUp(id, index, label);
      }
    }
    for (const Automaton::Index& index : table->params)
      LookUp(id, index, LiteralAt(id, index.index));
    if (table->untested.end != 0) Meet(id, automaton_.items(table->untested));
  }
  if (node.num_outputs == 0) return {};
  if (node.op->stays_unfolded && StorageOf(graph_, ValueId(node.first_output)))
    items_.push_back(Automaton::kConstant);
  const Label label = items_.empty() ? Automaton::SymbolOf(*node.op) : LabelWithItems(node);
  Label* const own = labels + PlaceOf(ValueId(node.first_output));
  own[0] = label;
  for (uint32_t i = 1; i < node.num_outputs; ++i) own[i] = label;
  return {};
}

[[gnu::noinline]] void Labeler::LabelWithOperands(NodeId node) {
  while (true) {
    if (const NodeId needed = Step(node)) {
      stack_.push_back(std::exchange(node, needed));
    } else if (stack_.empty()) {
      return;
    } else {
      node = stack_.back();
      stack_.pop_back();
    }
  }
}

inline void Labeler::MakeRoom() {
  if (room_ >= graph_.value_limit()) return;
  room_ = graph_.value_limit() + 1024;
  labels_.resize(PlaceOf(ValueId(room_)));
}

std::span<const uint32_t> Labeler::Candidates(NodeId node) {
  MakeRoom();
  if (Glancer(*this).Labels(node)) return {};
  LabelWithOperands(node);
  return candidates();
}

NodeId Labeler::NextWithCandidates(NodeId first, uint32_t limit) {
  MakeRoom();
  // A rewrite waits mostly for values, which labeling does not read, and for the users of its root,
  // which lie ahead. Reading the tables in order is much cheaper than missing at random.
  constexpr uint32_t kLookAhead = 96;
  const bool looks_ahead = limit > 2 * kLookAhead && graph_.use_limit() > 0;
  const uint32_t last_with_look_ahead = looks_ahead ? limit - 2 * kLookAhead : 0;
  const Glancer glancer(*this);
  for (NodeId node = first; node.index < limit; ++node.index) {
    if (node.index < last_with_look_ahead) {
      __builtin_prefetch(&graph_.node(node) + 2 * kLookAhead);
      const Node& ahead = (&graph_.node(node))[kLookAhead];
      __builtin_prefetch(&graph_.value(ValueId(0)) + ahead.first_output);
      __builtin_prefetch(&graph_.use(UseId(0)) + ahead.first_use);
    }
    if (graph_.node(node).erased || glancer.Labels(node)) continue;
    LabelWithOperands(node);
    if (!candidates_.empty()) return node;
  }
  return {};
}

std::span<const uint32_t> Labeler::candidates() {
  if (candidates_.size() > 1) SortUnique(candidates_);
  return candidates_;
}

bool Labeler::Relabel(NodeId node) {
  const uint32_t place = PlaceOf(graph_.output(node, 0));
  const Label before = labels_[place];
  Candidates(node);
  return labels_[place] != before;
}

}  // namespace graft
