// The numbers that a rule spells out, in its own text and in the helpers that it calls.
#pragma once

#include <set>
#include <vector>

#include "engine/program/program.h"

namespace graft::prove {

struct Literals {
  explicit Literals(const Rule& rule);

  std::vector<double> matched;  // Those that patterns ask a constant or a parameter to be.
  // Those of them that stand after an `is` whose success may let the rule fire.
  std::vector<double> tested;
  std::set<int64_t> integers;  // The magnitudes of all that are integers.
  // Those of them that patterns give for sizes, axes and the like.
  std::set<int64_t> structural;
  bool has_boolean = false;
  bool has_approximate = false;  // One has a `~`.
  std::vector<double> tags;      // Numbers that every type holds, and that the rule is far from.

 private:
  void Read(const Pattern& pattern, bool is_test);
  void Read(const Expr& expr, bool may_enable);
};

}  // namespace graft::prove
