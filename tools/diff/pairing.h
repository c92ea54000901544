// Finds which vertices of two outlines stand for each other.
#pragma once

#include <vector>

#include "tools/diff/outline.h"

namespace graft {

// Paired vertices have one operator, but may differ in all else. The best pairing is too hard to
// find, so this is a guess, made in near-linear time: it starts from what is unique on both sides
// and spreads to the neighbours, on the strongest evidence first. Names only break ties.
struct Pairing {
  static constexpr int kNone = -1;

  Pairing(const Outline& before, const Outline& after);

  std::vector<int> forward;   // For each vertex of `before`, one of `after`.
  std::vector<int> backward;  // For each vertex of `after`, one of `before`.
};

}  // namespace graft
