#include "formats/tflite/schedule.h"

#include <algorithm>
#include <ranges>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/ir/order.h"

namespace graft::tflite {
namespace {

class Scheduler {
 public:
  Scheduler(const Graph& graph, const Source& source, RegionId region,
            const std::vector<ControlEdge>& edges)
      : graph_(graph), source_(source), edges_(edges), nodes_(OrderedNodes(graph, region)) {
    ReadOperators(source.model.tables(model::kSubgraphs)[region.index]);
    FindHeirs();
    for (const auto& [first, second] : edges) Link(first, second);
  }

  Schedule Run() && {
    BringForward();
    int count = 0;
    for (const NodeId node : nodes_) {
      places_[node] = count;
      if (graph_.op(node).domain != kTensorDomain) ++count;
    }
    for (const ControlEdge& edge : edges_) PassOn(edge);
    return {std::move(nodes_), std::move(passed_)};
  }

 private:
  // An operator that was read.
  struct Old {
    std::vector<int> earlier;  // Those that it waits for, by data or by an edge.
    std::vector<int> later;
    std::vector<NodeId> heirs;  // The nodes that now do its work.
  };

  void Link(int first, int second) {
    if (first >= second) return;
    olds_[first].later.push_back(second);
    olds_[second].earlier.push_back(first);
  }

  void ReadOperators(const Record& entry) {
    const std::vector<Record>& operators = entry.tables(subgraph::kOperators);
    olds_.resize(operators.size());
    absl::flat_hash_map<int, int> writers;  // By tensor.
    for (int i = 0; i < operators.size(); ++i) {
      for (const int input : operators[i].numbers(operation::kInputs)) {
        if (const auto found = writers.find(input); found != writers.end()) Link(found->second, i);
      }
      for (const int output : operators[i].numbers(operation::kOutputs)) {
        if (output != -1) writers[output] = i;
      }
    }
  }

  // A new node has as its source the last of the operators that were fused into it.
  void FindHeirs() {
    for (const NodeId node : nodes_) {
      const int index = source_.OperatorOf(graph_.node(node).source);
      if (index >= 0) olds_[index].heirs.push_back(node);
    }
    for (Old& old : std::views::reverse(olds_)) {
      if (!old.heirs.empty() || old.later.empty() || old.later.front() != old.later.back())
        continue;
      std::ranges::copy_if(olds_[old.later[0]].heirs, std::back_inserter(old.heirs),
                           [this](NodeId node) { return source_.OperatorOf(node) < 0; });
    }
  }

  // A fused node stands where its last part stood, which may be behind a node that waits for its
  // first part. It moves in front of that, if nothing that it needs is in the way.
  void BringForward() {
    for (int i = 0; i < nodes_.size(); ++i) places_[nodes_[i]] = 2 * i;
    absl::flat_hash_map<NodeId, int>
        latest_needed;  // The place of the last node that it waits for.
    const auto for_pairs = [this](auto visit) {
      for (const auto& [first, second] : edges_) {
        for (const NodeId a : olds_[first].heirs) {
          for (const NodeId b : olds_[second].heirs) {
            if (a != b && first < second) visit(a, b);
          }
        }
      }
    };
    const auto need = [&](NodeId a, NodeId b) {
      int& latest = latest_needed.try_emplace(b, -1).first->second;
      latest = std::max(latest, places_[a]);
    };
    for_pairs(need);
    for_pairs([&](NodeId a, NodeId b) {
      if (places_[a] < places_[b] || graph_.op(a).effects) return;
      for (const ValueId operand : graph_.Operands(a)) {
        if (operand && graph_.value(operand).producer) need(graph_.value(operand).producer, a);
      }
      const int place = places_[b] - 1;
      if (const auto latest = latest_needed.find(a);
          latest == latest_needed.end() || latest->second < place)
        places_[a] = place;
    });
    std::ranges::stable_sort(nodes_, {}, [this](NodeId node) { return places_[node]; });
  }

  bool AreInOrder(const Old& first, const Old& second) const {
    return std::ranges::all_of(first.heirs, [&](NodeId a) {
      return std::ranges::all_of(second.heirs,
                                 [&](NodeId b) { return places_.at(a) <= places_.at(b); });
    });
  }

  void PassOn(ControlEdge edge) {
    for (std::vector<ControlEdge> open = {edge}; !open.empty();) {
      const auto [from, to] = open.back();
      open.pop_back();
      if (!seen_.insert({from, to}).second) continue;
      const Old& first = olds_[from];
      const Old& second = olds_[to];
      const bool holds = from >= to || AreInOrder(first, second);
      if (second.heirs.empty() || (!holds && graph_.op(first.heirs[0]).effects)) {
        for (const int later : second.later) open.emplace_back(from, later);
      } else if (first.heirs.empty() || !holds) {
        for (const int earlier : first.earlier) open.emplace_back(earlier, to);
      } else {
        for (const NodeId a : first.heirs) {
          for (const NodeId b : second.heirs) Add({places_[a], places_[b]});
        }
      }
    }
  }

  void Add(ControlEdge edge) {
    if (edge.first != edge.second && added_.insert(edge).second) passed_.push_back(edge);
  }

  const Graph& graph_;
  const Source& source_;
  const std::vector<ControlEdge>& edges_;
  std::vector<NodeId> nodes_;
  std::vector<Old> olds_;
  absl::flat_hash_map<NodeId, int> places_;
  absl::flat_hash_set<ControlEdge> seen_;   // Between old operators.
  absl::flat_hash_set<ControlEdge> added_;  // Between new ones.
  std::vector<ControlEdge> passed_;
};

}  // namespace

Schedule ScheduleOf(const Graph& graph, const Source& source, RegionId region,
                    const std::vector<ControlEdge>& edges) {
  if (edges.empty()) return {OrderedNodes(graph, region)};
  return Scheduler(graph, source, region, edges).Run();
}

}  // namespace graft::tflite
