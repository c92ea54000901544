// Changing what a model takes and gives, before any rule runs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "driver/model.h"

namespace graft {

struct Interface {
  std::vector<std::string> input_shapes;  // Each is "NAME=1,3,height,width".
  std::vector<std::string> outputs;       // Unless empty, the names of the only outputs, in order.
};

// Changes the graph's inputs and outputs. Fails if a file of `format` could not hold the change.
absl::Status ChangeInterface(Graph& graph, const Interface& interface, FormatId format);

// Returns the main graph's input of that name.
absl::StatusOr<ValueId> FindInput(const Graph& graph, std::string_view name);

}  // namespace graft
