// From a sketch that was not proved to graphs with fixed shapes, which other means can judge.
#pragma once

#include "tools/prove/cases/form.h"
#include "tools/prove/sizes/sketch.h"
#include "tools/prove/terms/solver.h"

namespace graft::prove::sizes {

// The part of a sketch that the patterns have matched.
struct Match {
  Sketch& sketch;
  std::span<const NodeId> nodes;
  ValueId root;
  const verify::Sample& empty;   // Has the dialect and the versions.
  std::span<const double> tags;  // For the constants.
};

// Returns the graph in which the unknowns are these numbers, unless it is too large for a case.
std::optional<Form> InstanceOf(const Match& match, const Assignment& numbers);

// Returns instances in which `doubt` may hold, the smallest first.
std::vector<Form> Suspects(const Match& match, Solver& solver, Term doubt);

}  // namespace graft::prove::sizes
