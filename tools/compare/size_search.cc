#include "tools/compare/size_search.h"

#include <set>

#include "engine/ir/order.h"

namespace graft {
namespace {

// A budget is for inferring the types of about so many nodes.
constexpr int64_t kSearchNodes = 300'000;
constexpr int64_t kMinTries = 16;
constexpr int64_t kUsualSizes[] = {1, 2, 3, 4, 8, 16, 32, 64, 128, 224, 256, 512};

bool HasWindow(const OpDef& op) {
  return std::ranges::any_of(
      op.args, [](const ArgDef& arg) { return arg.name == "strides" || arg.name == "stride_h"; });
}

bool Fails(Facts& facts, NodeId node) {
  if (!facts.CheckTypes(node).ok()) return true;
  const Graph& graph = facts.graph();
  if (graph.node(node).num_outputs == 0) return false;
  const Type& type = facts.TypeOf(graph.output(node, 0));
  if (!type.has_rank()) return false;
  if (std::ranges::any_of(*type.shape, [](const Dim& dim) { return dim.Is(0); })) return true;
  // A window that does not fit leaves a size open, as runtimes disagree on it.
  const auto is_fixed = [&](ValueId value) {
    return !value || (facts.TypeOf(value).has_rank() && Numbers(*facts.TypeOf(value).shape));
  };
  return HasWindow(graph.op(node)) && !Numbers(*type.shape) &&
         std::ranges::all_of(graph.Operands(node), is_fixed);
}

// The largest come last, and 1, which broadcasts and so hides mistakes, after the other small.
std::vector<int64_t> Candidates(const Sizes& sizes) {
  std::set<int64_t> all(std::begin(kUsualSizes), std::end(kUsualSizes));
  for (const auto& [name, size] : sizes) {
    all.insert(size);
    for (const auto& [other, more] : sizes) {
      if (std::max(size, more) < kMaxSummedSize) all.insert(size + more);
    }
  }
  std::vector<int64_t> order(all.upper_bound(1), all.end());
  order.insert(std::ranges::upper_bound(order, 64), 1);
  return order;
}

}  // namespace

SizeSearch::SizeSearch(Graph& graph, RegionId entry)
    : graph_(graph), entry_(entry), nodes_(OrderedNodes(graph, entry)) {
  // What is empty or ill-typed at any size tells nothing.
  Facts facts(graph);
  std::erase_if(nodes_, [&](NodeId node) { return Fails(facts, node); });
  RenewBudget();
}

bool SizeSearch::HasWindows() const {
  return std::ranges::any_of(nodes_, [this](NodeId node) { return HasWindow(graph_.op(node)); });
}

void SizeSearch::RenewBudget() {
  tries_ = std::max(kMinTries, kSearchNodes / (std::ssize(nodes_) + 100));
}

size_t SizeSearch::Reach(const Sizes& sizes) {
  --tries_;
  size_t reach = 0;
  WithSizes(graph_, entry_, sizes, [&](Facts& facts) {
    while (reach < nodes_.size() && !Fails(facts, nodes_[reach])) ++reach;
  });
  return reach;
}

std::optional<Sizes> SizeSearch::Repair(const Sizes& start, const std::vector<Move>& moves) {
  Sizes best = start;
  size_t best_reach = Reach(start);
  for (Sizes from; best_reach < nodes_.size() && from != best;) {
    from = best;
    for (const int64_t size : Candidates(from)) {
      for (const Move& move : moves) {
        if (exhausted()) return std::nullopt;
        Sizes sizes = from;
        for (const std::string& name : move) sizes[name] = size;
        const size_t reach = Reach(sizes);
        if (reach == nodes_.size()) return sizes;
        if (reach <= best_reach) continue;
        best_reach = reach;
        best = std::move(sizes);
      }
    }
  }
  return best_reach == nodes_.size() ? std::optional(best) : std::nullopt;
}

}  // namespace graft
