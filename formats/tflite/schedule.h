// The order in which a subgraph's operators are written, and the control edges between them.
#pragma once

#include <vector>

#include "formats/tflite/metadata.h"
#include "formats/tflite/source.h"

namespace graft::tflite {

struct Schedule {
  std::vector<NodeId> nodes;
  // These count only the nodes that are operators, and so not those of kTensorDomain.
  std::vector<ControlEdge> edges;
};

// Orders the region's operators. `edges` are between the operators that were read. Each passes to
// what its operators have become, or else to their neighbours, so that the operators that are left
// stay in order.
Schedule ScheduleOf(const Graph& graph, const Source& source, RegionId region,
                    const std::vector<ControlEdge>& edges);

}  // namespace graft::tflite
