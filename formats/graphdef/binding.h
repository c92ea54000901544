// A file's node as a node of an operator.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/ir/graph.h"
#include "formats/graphdef/attributes.h"
#include "formats/graphdef/node_table.h"

namespace graft::graphdef {

struct BoundNodeDef {
  const OpDef* op;
  std::vector<ValueId> operands;
  std::vector<Datum> params;
  int64_t num_outputs;
  std::vector<DType> dtypes;  // What the file says of each type variable.
  ValueId trailing_axis;
};

// Binds the node to its declaration. Returns nothing unless the declaration accounts for all of the
// node, and a rule may touch it.
std::optional<BoundNodeDef> BindDeclared(const Graph& graph, const FileNode& node,
                                         const std::vector<ValueId>& operands);

// Binds the node to an undeclared operator. Its attributes become parameters, and its control
// inputs further operands.
BoundNodeDef BindUndeclared(Graph& graph, const FileNode& node, std::vector<ValueId> operands);

}  // namespace graft::graphdef
