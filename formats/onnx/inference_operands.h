// The operands whose content ONNX's shape inference reads.
#pragma once

#include "engine/ir/graph.h"

namespace graft::onnx {

// Returns whether the shape of the operator's result follows from the content of this operand.
bool InferenceReads(const OpDef& op, uint32_t operand);

// Returns whether inference may read the constant. It cannot read external data.
bool InferenceMayRead(const Graph& graph, ValueId constant);

}  // namespace graft::onnx
