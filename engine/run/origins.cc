#include "engine/run/origins.h"

#include <algorithm>
#include <numeric>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/run/session.h"

namespace graft {
namespace {

// Sets of nodes, each the union of earlier ones, so that handing one on does not copy it.
class Lineage {
 public:
  Lineage(const Graph& graph, uint32_t first_new)
      : graph_(graph),
        first_new_(first_new),
        set_of_(graph.node_limit()),
        parts_(first_new),
        leaders_(first_new) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    std::iota(set_of_.begin(), set_of_.begin() + first_new, 0);
  }

  void HandOn(std::span<const NodeId> matched, uint32_t first_built, uint32_t built_end) {
    // A node that carries a matched one's metadata is a copy of just that one.
    absl::flat_hash_map<std::pair<const OpDef*, NodeId>, Parts> alike;
    for (const NodeId node : matched) {
      alike[{&graph_.op(node), graph_.node(node).source}].push_back(set_of_[node.index]);
      alike[{&graph_.op(node), NodeId()}].push_back(set_of_[node.index]);
    }
    absl::flat_hash_set<uint32_t> claimed;
    std::vector<NodeId> newcomers;
    for (const NodeId node : IdsBetween<NodeId>(first_built, built_end)) {
      auto kin = alike.find({&graph_.op(node), graph_.node(node).source});
      if (kin == alike.end()) kin = alike.find({&graph_.op(node), NodeId()});
      if (kin == alike.end()) {
        newcomers.push_back(node);
        continue;
      }
      claimed.insert(kin->second.begin(), kin->second.end());
      set_of_[node.index] = Union(kin->second);
      kin->second = {set_of_[node.index]};
    }
    Parts all;
    for (const NodeId node : matched) all.push_back(set_of_[node.index]);
    Parts rest = all;
    std::erase_if(rest, [&](uint32_t set) { return claimed.contains(set); });
    if (rest.empty() && newcomers.empty()) return;
    const uint32_t others = Union(rest.empty() ? all : rest);
    for (const NodeId node : newcomers) set_of_[node.index] = others;
    for (uint32_t node = first_built; newcomers.empty() && node < built_end; ++node)
      set_of_[node] = Union({set_of_[node], others});
  }

  void Absorb(NodeId heir, std::span<const NodeId> matched) {
    Parts parts;
    for (const NodeId node : matched) parts.push_back(set_of_[node.index]);
    set_of_[heir.index] = Union(std::move(parts));
  }

  // A long list that many nodes share would make the result quadratic. So a node takes all the sets
  // that no node has taken before, and only a few of the others.
  std::vector<NodeId> OriginsOf(NodeId node) {
    constexpr int kMaxSharedSets = 128;
    seen_by_.resize(parts_.size());
    std::vector<NodeId> origins;
    const auto add = [&](uint32_t set) {
      if (set < first_new_ && !graph_.IsExit(NodeId(set))) origins.emplace_back(set);
    };
    int shared = 0;
    for (stack_.push_back(set_of_[node.index]); !stack_.empty();) {
      const uint32_t set = stack_.back();
      stack_.pop_back();
      const NodeId last_taker = std::exchange(seen_by_[set], node);
      if (last_taker == node) continue;
      add(set);
      const int count = static_cast<int>(parts_[set].size());
      if (last_taker && shared + count > kMaxSharedSets) {
        add(leaders_[set]);
        continue;
      }
      if (last_taker) shared += count;
      stack_.insert(stack_.end(), parts_[set].begin(), parts_[set].end());
    }
    std::ranges::sort(origins);
    origins.erase(std::ranges::unique(origins).begin(), origins.end());
    return origins;
  }

 private:
  using Parts = std::vector<uint32_t>;

  uint32_t Union(Parts parts) {
    if (parts.size() == 1) return parts[0];
    leaders_.push_back(parts.empty() ? UINT32_MAX : leaders_[parts[0]]);
    parts_.push_back(std::move(parts));
    return parts_.size() - 1;
  }

  const Graph& graph_;
  uint32_t first_new_;             // Each set below this holds just the node of that id.
  std::vector<uint32_t> set_of_;   // By node.
  std::vector<Parts> parts_;       // By set.
  std::vector<uint32_t> leaders_;  // By set: one node that it holds.
  std::vector<NodeId> seen_by_;    // By set.
  Parts stack_;
};

}  // namespace

void OriginLog::RunBegins(Session& session) {
  *this = {};
  first_new_ = session.graph().node_limit();
}

void OriginLog::Rewrote(Session& session, const RewriteEvent& event) {
  const Graph& graph = session.graph();
  for (const NodeId node : event.matched) matched_.push_back(node);
  rewrites_.push_back(
      {static_cast<uint32_t>(matched_.size()), event.first_new_node, graph.node_limit(),
       event.swaps.empty() ? NodeId() : graph.value(event.swaps[0].after).producer});
}

void OriginLog::TookBack(Session& /*session*/, size_t kept, TakenBack /*why*/) {
  rewrites_.resize(kept);
  matched_.resize(rewrites_.empty() ? 0 : rewrites_.back().matched_end);
}

std::vector<std::vector<NodeId>> OriginLog::Resolve(const Graph& graph) const {
  Lineage lineage(graph, first_new_);
  std::vector<NodeId> matched;
  uint32_t begin = 0;
  for (const Logged& rewrite : rewrites_) {
    matched.assign(matched_.begin() + begin, matched_.begin() + rewrite.matched_end);
    begin = rewrite.matched_end;
    if (std::ranges::count(matched, rewrite.heir) > 0) {
      lineage.Absorb(rewrite.heir, matched);
      // What is built beside the heir, such as an output's identity, stands only for the others.
      std::erase(matched, rewrite.heir);
    }
    if (rewrite.built_end > rewrite.first_built)
      lineage.HandOn(matched, rewrite.first_built, rewrite.built_end);
  }
  std::vector<std::vector<NodeId>> origins(graph.node_limit());
  for (const NodeId node : graph.Nodes()) origins[node.index] = lineage.OriginsOf(node);
  return origins;
}

}  // namespace graft
