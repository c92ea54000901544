// What the interpreter needs of the matcher. It finds it in the graph's Catalog.
#pragma once

#include <optional>

#include "engine/base/ids.h"
#include "engine/program/expr.h"

namespace graft {

class Facts;

// Decides `value is pattern`; see BinderAsTester().
class PatternTester {
 public:
  virtual ~PatternTester() = default;

  // Returns whether `value` matches, whatever other uses there are, or nothing if a missing fact
  // decides. Leaves the frame as it was.
  virtual std::optional<bool> Test(Facts& facts, Frame& frame, const Pattern& pattern,
                                   ValueId value) const = 0;
};

}  // namespace graft
