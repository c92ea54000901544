// Values in rising order, each with some measures, among which a search finds the next one whose
// measures are within bounds without meeting all the others.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/ir/graph.h"

namespace graft {

class RootList {
 public:
  // What is asked of one measure. If the limit is NaN, nothing is.
  struct Bound {
    double limit;
    bool is_upper;
    bool is_strict;

    bool Admits(double measure) const;
  };

  // Roots come in rising order, each with as many measures, and all before the first call of Next.
  // A root with a NaN among its measures is within all bounds.
  void Add(ValueId root, std::span<const double> measures);

  // Returns the first live root that may be within the bounds, of which there is one for each
  // measure, and that comes after `last`, if that is given. Returns none if there is no such root.
  ValueId Next(const Graph& graph, std::span<const Bound> bounds, ValueId last);

 private:
  // Roots in rising order.
  struct Run {
    std::vector<ValueId> roots;
    size_t first_live = 0;

    ValueId Next(const Graph& graph, ValueId last);
  };

  // The measured roots, sorted by one of their measures.
  struct Ranking {
    std::vector<uint32_t> entries;  // Places in `measured_`.
    // For each measure: 1 if it never falls along the entries, -1 if it never rises, or else 0.
    std::vector<int> slopes;
    // A binary tree in an array. A leaf has the roots of some neighbouring entries, and each other
    // node has those of its two children.
    std::vector<Run> tree;
  };
  struct Stretch {
    size_t begin;
    size_t end;
  };

  double MeasureOf(uint32_t entry, size_t index) const;
  Ranking RankBy(size_t index, size_t count) const;
  Stretch Within(const Ranking& ranking, std::span<const Bound> bounds) const;
  ValueId NextIn(const Graph& graph, Ranking& ranking, Stretch stretch, ValueId last) const;

  Run unmeasured_;
  std::vector<ValueId> measured_;
  std::vector<double> measures_;   // Those of each measured root in turn.
  std::vector<Ranking> rankings_;  // There is one for each measure, once Next has been called.
};

}  // namespace graft
