// Where ONNX's own shape inference is wrong, or refuses what ONNX Runtime runs. A model with such a
// node may load only because inference does not know the shapes around it.
#pragma once

#include <vector>

#include "engine/analysis/facts.h"

namespace graft::onnx {

// Returns whether ONNX's inference, given the operands' shapes, may fail on the node or give it a
// shape that it does not have.
bool IsMisinferred(Facts& facts, NodeId node);

// Returns the nodes that keep shapes from ONNX's inference before or after a misinferred node, such
// as a Reshape to a computed shape, and the nodes that compute those shapes.
std::vector<NodeId> NodesThatHideShapes(Facts& facts);

}  // namespace graft::onnx
