// Reading what a user promises about a model.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/analysis/assumptions.h"
#include "engine/base/status.h"
#include "engine/ir/graph.h"

namespace graft {

// Fails if rules could not rely on these bounds of an input.
absl::Status CheckAssumption(const Graph& graph, ValueId input, Range range);

// Adds one of these to `assumed`, or fails and leaves that as it was:
//
//   names | declared | INPUT in LOW..HIGH | SUM (== | >= | <= | > | <) SUM | SUM % NUMBER == 0
//
// A SUM adds, subtracts and multiplies numbers and sizes. A size is a dimension's name, which
// stands for each dimension that has it, or INPUT[AXIS].
absl::Status AddAssumption(const Graph& graph, std::string_view text, Assumptions& assumed);

// Returns the assumptions that the values of the flag `--assume` make. Errors name that flag.
absl::StatusOr<Assumptions> ParseAssumptions(const Graph& graph,
                                             const std::vector<std::string>& texts);

}  // namespace graft
