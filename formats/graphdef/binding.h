// A file's node as a node of an operator.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/ir/graph.h"
#include "formats/graphdef/attributes.h"
#include "formats/graphdef/node_table.h"

namespace graft::graphdef {

struct Binding {
  const OpDef* op;
  std::vector<ValueId> operands;
  std::vector<Datum> params;
  int64_t num_outputs;
  std::vector<DType> dtypes;  // What the file says of each type variable.
  ValueId trailing_axis;
};

// Nothing unless the declaration accounts for all of the node, and a rule may touch it.
std::optional<Binding> BindDeclared(const Graph& graph, const FileNode& node,
                                    const std::vector<ValueId>& operands);

// Its attributes are its parameters, and its control inputs further operands.
Binding BindUndeclared(Graph& graph, const FileNode& node, std::vector<ValueId> operands);

}  // namespace graft::graphdef
