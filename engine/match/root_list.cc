#include "engine/match/root_list.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace graft {
namespace {

constexpr size_t kEntriesPerLeaf = 16;

}  // namespace

bool RootList::Bound::Admits(double measure) const {
  return measure == limit ? !is_strict : (measure < limit) == is_upper;
}

ValueId RootList::Run::Next(const Graph& graph, ValueId last) {
  const auto is_live = [&graph](ValueId root) { return !graph.value(root).erased; };
  while (first_live < roots.size() && !is_live(roots[first_live])) ++first_live;
  const std::span<const ValueId> rest = std::span(roots).subspan(first_live);
  const auto found =
      std::find_if(last ? std::ranges::upper_bound(rest, last) : rest.begin(), rest.end(), is_live);
  return found != rest.end() ? *found : ValueId();
}

void RootList::Add(ValueId root, std::span<const double> measures) {
  if (measures.empty() || std::ranges::any_of(measures, [](double m) { return std::isnan(m); }))
    return unmeasured_.roots.push_back(root);
  measured_.push_back(root);
  measures_.insert(measures_.end(), measures.begin(), measures.end());
}

double RootList::MeasureOf(uint32_t entry, size_t index) const {
  return measures_[entry * (measures_.size() / measured_.size()) + index];
}

// `count` is the number of measures.
RootList::Ranking RootList::RankBy(size_t index, size_t count) const {
  const auto measure = [this](size_t which) {
    return [this, which](uint32_t entry) { return MeasureOf(entry, which); };
  };
  Ranking ranking;
  std::vector<uint32_t>& entries = ranking.entries;
  entries.resize(measured_.size());
  std::iota(entries.begin(), entries.end(), 0);
  std::ranges::stable_sort(entries, {}, measure(index));
  for (size_t other = 0; other < count; ++other) {
    ranking.slopes.push_back(std::ranges::is_sorted(entries, std::less(), measure(other))      ? 1
                             : std::ranges::is_sorted(entries, std::greater(), measure(other)) ? -1
                                                                                               : 0);
  }

  const size_t leaves = entries.size() / kEntriesPerLeaf;
  std::vector<Run>& tree = ranking.tree;
  tree.resize(2 * leaves);
  for (size_t i = 0; i < leaves * kEntriesPerLeaf; ++i)
    tree[leaves + i / kEntriesPerLeaf].roots.push_back(measured_[entries[i]]);
  for (size_t node = tree.size(); node-- > 1;) {
    std::vector<ValueId>& roots = tree[node].roots;
    if (node >= leaves) {
      std::ranges::sort(roots);
    } else {
      std::ranges::merge(tree[2 * node].roots, tree[2 * node + 1].roots, std::back_inserter(roots));
    }
  }
  return ranking;
}

// Each bound on a measure with a slope cuts one end off the ranking.
RootList::Stretch RootList::Within(const Ranking& ranking, std::span<const Bound> bounds) const {
  std::span<const uint32_t> rest = ranking.entries;
  for (size_t index = 0; index < bounds.size(); ++index) {
    const Bound& bound = bounds[index];
    if (ranking.slopes[index] == 0 || std::isnan(bound.limit)) continue;
    const bool keeps_front = bound.is_upper == (ranking.slopes[index] > 0);
    const auto cut = std::ranges::partition_point(
        rest, [&](uint32_t entry) { return bound.Admits(MeasureOf(entry, index)) == keeps_front; });
    rest = keeps_front ? std::span(rest.begin(), cut) : std::span(cut, rest.end());
  }
  const size_t begin = rest.data() - ranking.entries.data();
  return {begin, begin + rest.size()};
}

ValueId RootList::NextIn(const Graph& graph, Ranking& ranking, Stretch stretch,
                         ValueId last) const {
  ValueId first;  // None comes after every value.
  const auto meet_entry = [&](size_t place) {
    const ValueId root = measured_[ranking.entries[place]];
    if ((!last || last < root) && !graph.value(root).erased) first = std::min(first, root);
  };
  auto [begin, end] = stretch;
  while (begin < end && begin % kEntriesPerLeaf != 0) meet_entry(begin++);
  while (begin < end && end % kEntriesPerLeaf != 0) meet_entry(--end);

  const size_t leaves = ranking.tree.size() / 2;
  begin = leaves + begin / kEntriesPerLeaf;
  end = leaves + end / kEntriesPerLeaf;
  for (; begin < end; begin /= 2, end /= 2) {
    if (begin % 2 != 0) first = std::min(first, ranking.tree[begin++].Next(graph, last));
    if (end % 2 != 0) first = std::min(first, ranking.tree[--end].Next(graph, last));
  }
  return first;
}

ValueId RootList::Next(const Graph& graph, std::span<const Bound> bounds, ValueId last) {
  const ValueId first = unmeasured_.Next(graph, last);
  if (measured_.empty()) return first;
  while (rankings_.size() < bounds.size())
    rankings_.push_back(RankBy(rankings_.size(), bounds.size()));
  Ranking* best = nullptr;
  Stretch shortest = {0, SIZE_MAX};
  for (Ranking& ranking : rankings_) {
    const Stretch stretch = Within(ranking, bounds);
    if (stretch.end - stretch.begin >= shortest.end - shortest.begin) continue;
    best = &ranking;
    shortest = stretch;
  }
  return best != nullptr ? std::min(first, NextIn(graph, *best, shortest, last)) : first;
}

}  // namespace graft
