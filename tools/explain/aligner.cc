// An edit counts only if more of the pattern lies beyond it than it costs. So a wrong operator with
// nothing of the pattern beneath it stays a plain mismatch.
#include "tools/explain/aligner.h"

#include <algorithm>
#include <bit>

namespace graft::explain {
namespace {

constexpr int kMaxEditsOnAPath = 4;
constexpr int kMaxEditsInARow = 2;
constexpr size_t kMaxExtraNodes = 3;
constexpr uint32_t kMaxOperands = 8;  // Of one extra or different node, that are looked beneath.
constexpr int kMaxSteps = 20'000;

Alignment Cut(const Pattern& pattern) {
  return {&pattern, -CostOfCut(pattern), {}, /*is_cut=*/true};
}

void KeepBetter(Alignment& best, Alignment other) {
  if (other.fit > best.fit) best = std::move(other);
}

void Include(Alignment& whole, const Alignment& part) {
  whole.fit += part.fit;
  whole.edits.insert(whole.edits.end(), part.edits.begin(), part.edits.end());
  whole.is_cut |= part.is_cut;
}

bool IsList(const Pattern* pattern) { return pattern->Is<RepeatPattern, AllOutputsPattern>(); }

bool MayHaveNodes(const Pattern& pattern) {
  return !pattern.Is<LeafPattern, LiteralPattern, OutputPattern>() && !IsList(&pattern);
}

const Pattern* Anything() {
  static const Pattern kAnything = {{AnyPattern{{.optional = true}}}};
  return &kAnything;
}

}  // namespace

// Where the pattern ends with the node, no more than that node is lost.
int CostOfCut(const Pattern& pattern) {
  const auto* call = pattern.As<CallPattern>();
  const auto has_nodes = [](const Pattern* operand) { return MayHaveNodes(*operand); };
  return call != nullptr && std::ranges::none_of(call->operands, has_nodes) ? 1 : kNodeFit;
}

absl::InlinedVector<NodeId, 3> Edit::StandIns(const Graph& graph) const {
  if (kind == Kind::kDifferent) return {graph.value(value).producer};
  absl::InlinedVector<NodeId, 3> nodes;
  for (const UseId step : way) nodes.push_back(graph.use(step).user);
  return nodes;
}

int Edit::Cost(const Graph& graph) const {
  if (kind == Kind::kMissing) return 2;
  if (kind == Kind::kDifferent) return use ? 3 : kNodeFit;
  // A node that joins two computed values does more than lie in between.
  int cost = 1;
  for (const NodeId node : StandIns(graph)) {
    int computed = 0;
    for (uint32_t i = 0; i < std::min(graph.node(node).num_operands, kMaxOperands); ++i) {
      const ValueId operand = graph.operand(node, i);
      computed += operand && graph.constant(operand) == nullptr;
    }
    cost += computed > 1 ? 2 : 1;
  }
  return cost;
}

std::optional<Alignment> Aligner::Align(const Pattern& pattern, NodeId root, bool other_root) {
  patterns_.clear();
  edits_.clear();
  operands_.clear();
  region_ = graph_.node(root).region;
  steps_left_ = kMaxSteps;
  Alignment best = Cut(pattern);
  for (uint32_t i = 0; i < std::min(graph_.node(root).num_outputs, kMaxOperands); ++i) {
    const int edits = other_root ? 1 : kMaxEditsOnAPath;
    KeepBetter(best, Here(pattern, {graph_.output(root, i), {}, edits, other_root ? 1 : 0}));
  }
  return best.edits.empty() ? std::nullopt : std::optional(best);
}

int Aligner::FitOf(NodeId node) {
  if (rarities_.empty()) {
    int most = 0;
    for (const NodeId each : graph_.Nodes()) most = std::max(most, ++rarities_[&graph_.op(each)]);
    // Each halving of the count adds one.
    for (auto& [op, count] : rarities_)
      count = std::min(kNodeFit, static_cast<int>(std::bit_width<unsigned>(most / count)) - 1);
  }
  const auto found = rarities_.find(&graph_.op(node));
  return kNodeFit + (found != rarities_.end() ? found->second : 0);
}

// No match spans two graphs.
NodeId Aligner::NodeAt(ValueId value) const {
  return value && graph_.value(value).region == region_ ? graph_.value(value).producer : NodeId();
}

bool Aligner::Allows(const NodePattern& pattern, ValueId value) const {
  const NodeId node = NodeAt(value);
  return node && graph_.output_index(value) == pattern.output &&
         pattern.Find(graph_.op(node)) != nullptr;
}

Aligner::Site Aligner::Below(NodeId node, uint32_t position, int edits_left,
                             int edits_in_a_row) const {
  const ValueId value = graph_.operand(node, position);
  return {value, value ? graph_.operand_use(node, position) : UseId(), edits_left,
          std::min(edits_left, edits_in_a_row)};
}

// A call that matches the value's node, whatever its arguments.
Pattern& Aligner::StandIn(ValueId value) {
  CallPattern call;
  call.ops = {{&graph_.op(NodeAt(value))}};
  call.operands.assign(std::min(graph_.node(NodeAt(value)).num_operands, kMaxOperands), Anything());
  call.output = static_cast<int>(graph_.output_index(value));
  call.shared = call.open = call.ordered = true;
  return patterns_.emplace_back(Pattern{{std::move(call)}});
}

Alignment Aligner::With(Edit edit, Alignment rest) {
  rest.fit -= edit.Cost(graph_);
  rest.edits.insert(rest.edits.begin(), &edits_.emplace_back(std::move(edit)));
  return rest;
}

Alignment Aligner::Best(const Pattern& pattern, Site site) {
  Alignment best = Here(pattern, site);
  if (best.is_exact() || site.edits_in_a_row == 0) return best;
  Edit extra = {Edit::Kind::kExtra, &pattern, site.value, site.use};
  Alignment past = PastExtraNodes(pattern, site, extra);
  // A node that the pattern has further down is not extra, unless that is the simpler story.
  const bool is_further_down = !best.edits.empty() && best.edits[0]->kind == Edit::Kind::kMissing &&
                               best.edits[0]->use == site.use;
  if (!is_further_down || past.edits.size() <= best.edits.size()) KeepBetter(best, std::move(past));
  return best;
}

// The node at `site` is one more of the extra ones.
Alignment Aligner::PastExtraNodes(const Pattern& pattern, Site site, Edit& extra) {
  Alignment best = Cut(pattern);
  const NodeId node = NodeAt(site.value);
  if (!node || extra.way.size() == kMaxExtraNodes) return best;
  uint32_t way = 0;
  for (uint32_t i = 0; i < std::min(graph_.node(node).num_operands, kMaxOperands); ++i) {
    Site below = Below(node, i, site.edits_left - 1, 0);
    if (!NodeAt(below.value) || steps_left_ <= 0) continue;
    extra.way.push_back(below.use);
    Alignment past = Here(pattern, below);
    past = past.fit > extra.Cost(graph_) ? With(extra, std::move(past)) : Cut(pattern);
    below.edits_left = site.edits_left;
    if (past.is_cut || past.edits.size() > 1)
      KeepBetter(past, PastExtraNodes(pattern, below, extra));
    extra.way.pop_back();
    if (past.fit > best.fit) std::tie(best, way) = std::pair(std::move(past), i);
  }
  if (best.edits.empty()) return best;
  Pattern& stand_in = StandIn(site.value);
  stand_in.Get<CallPattern>().operands[way] = std::exchange(best.pattern, &stand_in);
  return best;
}

// The pattern's topmost node, if there is one, is at `site`.
Alignment Aligner::Here(const Pattern& pattern, Site site) {
  if (--steps_left_ <= 0) return Cut(pattern);
  const auto plain = [&](bool needs_constant) {
    const bool is_computed = site.value && graph_.constant(site.value) == nullptr;
    return Alignment{&pattern, needs_constant && is_computed ? -1 : 0};
  };
  return pattern.Visit(
      [&](const LeafPattern& leaf) { return plain(leaf.constant); },
      [&](const LiteralPattern&) { return plain(true); },
      [&](const CallPattern&) { return Call(pattern, site); },
      [&](const ChainPattern&) { return Chain(pattern, site); },
      [&](const GroupPattern&) { return Group(pattern, site); },
      [&](const NamedPattern&) { return Within(pattern, &NamedPattern::node, site); },
      [&](const ParameterPattern&) { return Within(pattern, &ParameterPattern::argument, site); },
      [&](const EitherPattern& either) {
        Alignment best = Cut(pattern);
        for (const Pattern* one : either.alternatives) KeepBetter(best, Here(*one, site));
        if (best.edits.empty()) best.pattern = &pattern;
        return best;
      },
      [&](const OutputPattern&) { return plain(false); },
      [&](const RepeatPattern&) { return plain(false); },
      [&](const AllOutputsPattern&) { return plain(false); },
      [&](const ListPattern&) { return plain(false); });
}

template <typename Form>
Alignment Aligner::Within(const Pattern& pattern, const Pattern* Form::* part, Site site) {
  Alignment inner = Here(*(pattern.Get<Form>().*part), site);
  const Pattern* changed = std::exchange(inner.pattern, &pattern);
  if (inner.edits.empty()) return inner;
  Pattern& copy = patterns_.emplace_back(pattern);
  copy.Get<Form>().*part = changed;
  inner.pattern = &copy;
  return inner;
}

Alignment Aligner::Call(const Pattern& pattern, Site site) {
  const bool is_allowed = Allows(pattern.Get<CallPattern>(), site.value);
  Alignment best =
      is_allowed ? Operands(pattern, NodeAt(site.value), site.edits_left) : Cut(pattern);
  if (best.is_exact() || site.edits_in_a_row == 0 || !NodeAt(site.value)) return best;
  // A node that the pattern has further down does not stand in the place of another.
  Alignment missing = site.use ? Missing(pattern, site) : Cut(pattern);
  if (!is_allowed && missing.edits.empty()) KeepBetter(best, Different(pattern, site));
  KeepBetter(best, std::move(missing));
  return best;
}

// The node has an operator of the call.
Alignment Aligner::Operands(const Pattern& pattern, NodeId node, int edits_left) {
  const std::tuple key(&pattern, node, edits_left);
  if (const auto known = operands_.find(key); known != operands_.end()) return known->second;
  const auto& call = pattern.Get<CallPattern>();
  // Only the operands before a list have a fixed position.
  const size_t count = std::ranges::find_if(call.operands, IsList) - call.operands.begin();
  const bool swaps = graph_.op(node).commutative && !call.ordered && !call.has_lists &&
                     graph_.node(node).num_operands == 2 && count > 0 && count <= 2;
  std::optional<Alignment> best;
  for (uint32_t order = 0; order < (swaps ? 2 : 1); ++order) {
    Alignment whole = {&pattern, FitOf(node)};
    absl::InlinedVector<const Pattern*, 4> operands(std::max<size_t>(count, 2 * order), Anything());
    for (uint32_t i = 0; i < count; ++i) {
      const Alignment part =
          Best(*call.operands[i], Below(node, i ^ order, edits_left, kMaxEditsInARow));
      Include(whole, part);
      operands[i ^ order] = part.pattern;
    }
    if (best && best->fit >= whole.fit) continue;
    best = std::move(whole);
    if (best->edits.empty()) continue;
    best->pattern = &patterns_.emplace_back(pattern);
    auto& copy = patterns_.back().Get<CallPattern>();
    copy.operands.resize(std::max(copy.operands.size(), operands.size()));
    std::ranges::copy(operands, copy.operands.begin());
    copy.ordered = true;
  }
  return operands_[key] = *std::move(best);
}

Alignment Aligner::Missing(const Pattern& pattern, Site site) {
  Alignment best = Cut(pattern);
  const std::vector<const Pattern*>& operands = pattern.Get<CallPattern>().operands;
  Edit missing = {Edit::Kind::kMissing, &pattern, site.value, site.use};
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!MayHaveNodes(*operands[i])) continue;
    Alignment rest =
        Here(*operands[i], {site.value, site.use, site.edits_left - 1, site.edits_in_a_row - 1});
    missing.through_first_operand = i == 0;
    if (rest.fit > missing.Cost(graph_)) KeepBetter(best, With(missing, std::move(rest)));
  }
  return best;
}

// Each operand of the call that has nodes takes the operand of the other node that suits it best.
Alignment Aligner::Different(const Pattern& pattern, Site site) {
  const NodeId node = NodeAt(site.value);
  const uint32_t count = std::min(graph_.node(node).num_operands, kMaxOperands);
  const Pattern* taken[kMaxOperands] = {};
  Alignment whole;
  for (const Pattern* operand : pattern.Get<CallPattern>().operands) {
    if (!MayHaveNodes(*operand)) continue;
    Alignment best = Cut(*operand);
    uint32_t position = count;
    for (uint32_t i = 0; i < count; ++i) {
      if (taken[i] != nullptr) continue;
      Alignment part = Best(*operand, Below(node, i, site.edits_left - 1, site.edits_in_a_row - 1));
      if (part.fit > best.fit) std::tie(best, position) = std::pair(std::move(part), i);
    }
    if (position < count) taken[position] = best.pattern;
    Include(whole, best);
  }
  Edit different = {Edit::Kind::kDifferent, &pattern, site.value, site.use};
  if (whole.fit < different.Cost(graph_) + (site.use ? 0 : 1)) return Cut(pattern);
  Pattern& stand_in = StandIn(site.value);
  for (uint32_t i = 0; i < count; ++i) {
    if (taken[i] != nullptr) stand_in.Get<CallPattern>().operands[i] = taken[i];
  }
  whole.pattern = &stand_in;
  return With(std::move(different), std::move(whole));
}

// Only what lies below the links is aligned.
Alignment Aligner::Chain(const Pattern& pattern, Site site) {
  constexpr int kMaxLinks = 16;
  const auto& chain = pattern.Get<ChainPattern>();
  const auto& link = WithoutNames(*chain.link).Get<CallPattern>();
  Alignment best = Cut(pattern);
  int length = 0;
  int fit_of_links = 0;
  for (int links = 0; links <= std::min(chain.max_links, kMaxLinks); ++links) {
    if (links >= chain.min_links) {
      // With no link, the caller has looked past extra nodes.
      Alignment bottom = links == 0 ? Here(*chain.bottom, site) : Best(*chain.bottom, site);
      bottom.fit += fit_of_links;
      if (bottom.fit > best.fit) std::tie(best, length) = std::pair(std::move(bottom), links);
    }
    if (!Allows(link, site.value)) break;
    fit_of_links += FitOf(NodeAt(site.value));
    site = Below(NodeAt(site.value), 0, site.edits_left, kMaxEditsInARow);
  }
  const Pattern* bottom = std::exchange(best.pattern, &pattern);
  if (best.edits.empty()) return best;
  best.pattern = &patterns_.emplace_back(pattern);
  auto& copy = patterns_.back().Get<ChainPattern>();
  copy.bottom = bottom;
  copy.min_links = copy.max_links = length;
  return best;
}

// Each operand of the group takes the value in the tree of nodes that suits it best.
Alignment Aligner::Group(const Pattern& pattern, Site site) {
  const auto& group = pattern.Get<GroupPattern>();
  if (!Allows(group, site.value)) return Cut(pattern);
  std::vector<Site> tree = {site};
  int nodes = 0;
  for (size_t i = 0; i < tree.size() && nodes < kMaxGroupOperands; ++i) {
    if (!Allows(group, tree[i].value)) continue;
    const NodeId node = NodeAt(tree[i].value);
    ++nodes;
    for (uint32_t j = 0; j < std::min(graph_.node(node).num_operands, kMaxOperands); ++j)
      tree.push_back(Below(node, j, site.edits_left, kMaxEditsInARow));
  }
  tree.erase(tree.begin());
  std::vector<const Pattern*> operands = group.operands;
  Alignment whole = {&pattern,
                     FitOf(NodeAt(site.value)) * std::min<int>(nodes, std::ssize(operands) - 1)};
  for (const Pattern*& operand : operands) {
    if (!MayHaveNodes(*operand)) continue;
    Alignment best = Cut(*operand);
    auto taken = tree.end();
    for (auto at = tree.begin(); at != tree.end(); ++at) {
      // What lies beneath a node of the group itself has its own turn.
      Alignment part = Allows(group, at->value)
                           ? Here(*operand, {at->value, at->use, at->edits_left, 0})
                           : Best(*operand, *at);
      if (part.fit > best.fit) std::tie(best, taken) = std::pair(std::move(part), at);
    }
    if (taken != tree.end()) tree.erase(taken);
    Include(whole, best);
    operand = best.pattern;
  }
  if (whole.edits.empty()) return whole;
  whole.pattern = &patterns_.emplace_back(pattern);
  patterns_.back().Get<GroupPattern>().operands = std::move(operands);
  return whole;
}

}  // namespace graft::explain
