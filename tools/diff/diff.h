// The structural difference between two graphs.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/ir/graph.h"

namespace graft {

// Names, the order of nodes, metadata, spelled-out defaults, the order of commutative operands and
// the sharing of equal constants do not count. Constants compare bit for bit.
struct GraphDiff {
  struct Line {
    enum Kind : uint8_t {
      kRemoved,
      kAdded,
      kChanged,  // It has other parameters, constants or types.
      kRewired,  // It only takes its operands from elsewhere.
    } kind;
    std::string op;  // Or "input", "output", "function" or "opset".
    std::string name;
    std::string text;                  // As graph text; from the second graph, if that has it.
    std::vector<std::string> details;  // Each is "what: before -> after".
    NodeId before;
    NodeId after;
  };
  // Changes that touch each other: the removed lines, and then the others.
  using Hunk = std::vector<Line>;

  std::vector<Hunk> hunks;  // There are none if the structure is the same.
  std::map<std::string, std::pair<int64_t, int64_t>> op_counts;  // Has only counts that differ.
  // For each node and input of the first graph that stayed, what it is in the second.
  std::map<NodeId, NodeId> nodes;
  std::map<ValueId, ValueId> inputs;
};

GraphDiff DiffGraphs(Graph& before, Graph& after);

// Returns the changes with their surroundings, as DOT.
std::string DrawDiff(Graph& before, Graph& after, const GraphDiff& diff, int64_t radius);

}  // namespace graft
