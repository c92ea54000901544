// Choosing which rules run.
#pragma once

#include <string>
#include <vector>

#include "engine/base/status.h"
#include "engine/run/plan.h"

namespace graft {

// With neither `pipeline` nor `only`: the user's own `default` pipeline, or else all the user's
// rules as one phase, or, if no file was given, the built-in `default`.
struct Selection {
  bool has_own_files = false;
  std::string pipeline;           // "none" runs nothing.
  std::vector<std::string> only;  // As one phase.
  std::vector<std::string> enable;
  std::vector<std::string> disable;
};

// The plan for a graph of `dialect`. Fails for an unknown name, suggesting the nearest.
absl::StatusOr<Plan> ChoosePlan(const Program& program, const Dialect& dialect,
                                const Selection& selection);

// The rule, pass, group or pipeline that the name stands for there. It fails likewise.
absl::StatusOr<const Transform*> FindTransform(const Program& program, const Dialect& dialect,
                                               const std::string& name);

}  // namespace graft
